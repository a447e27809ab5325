// Stores a warp's 16 rows of wgmma sums straight from its registers.
//
// A thread holds two rows, and of every 8 columns two neighbours: sums[4 * block + 2 * half + e].
#pragma once

#include "device/epilogue.cuh"
#include "hopper/tma.cuh"

namespace gemm::hopper {

inline constexpr int warp_rows = 16;

/// Where a kernel's sums go.
template <class Out>
struct Destination {
  Output<Out> out;
  int rows, cols;     // of all the sums: C's, or with `transposed` its transpose's
  int width;          // of a tile
  bool transposed;    // the sums are of C's transpose
  bool by_tma;        // C's rows start and end at multiples of 16 bytes
  bool adds = false;  // L2 adds the outputs to C, which stands in for a beta of 1
};

/// Which of the warp's rows is this thread's first (`half` 0) or second.
template <bool paired_rows>
__device__ __forceinline__ int fragment_row(int half, int lane = lane_index()) {
  return paired_rows ? lane / 4 * 2 + half : lane / 4 + 8 * half;
}

__device__ __forceinline__ int fragment_col(int lane = lane_index()) { return lane % 4 * 2; }

/// Updates C from the sums whose first element is C[row][col], or with `transposed` C[col][row].
/// It has `old_values` registers to spare for reading an aligned C.
template <bool paired_rows, bool transposed, int old_values = 0, class Out, int count>
__device__ __forceinline__ void store_fragment(const Output<Out>& out, int row, int col,
                                               const float (&sums)[count]) {
  static_assert(paired_rows || !transposed, "a transposed store needs neighbouring rows");
  using Pair = Vector<Out, 2>;
  const int64_t row_step = transposed ? 1 : out.ldc;
  const int64_t col_step = transposed ? out.ldc : 1;
  const auto rows = static_cast<int>(transposed ? out.n : out.m) - row;
  const auto cols = static_cast<int>(transposed ? out.m : out.n) - col;
  const auto at = [&](int half, int offset) {
    return out.c + (row + fragment_row<paired_rows>(half)) * row_step +
           (col + fragment_col() + offset) * col_step;
  };
  // Of sums i to i + 3, each two are neighbours in C.
  const auto pair_in_c = [&](int i, int pair) -> Pair& {
    return *reinterpret_cast<Pair*>(transposed ? at(0, 2 * i + pair) : at(pair, 2 * i));
  };
  const auto scaled = [&](int i, int pair, int e) {
    return out.alpha * sums[i + (transposed ? 2 * e + pair : 2 * pair + e)];
  };
  const auto rounded = [](float x, float y) {
    return Pair{{static_cast<Out>(x), static_cast<Out>(y)}};
  };
  const bool aligned = reinterpret_cast<uintptr_t>(out.c) % sizeof(Pair) == 0 && out.ldc % 2 == 0;
  if (aligned && out.beta == 0 && rows >= warp_rows && cols >= 2 * count) {
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      pair_in_c(i / 2 * 4, i % 2) =
          rounded(scaled(i / 2 * 4, i % 2, 0), scaled(i / 2 * 4, i % 2, 1));
    }
    return;
  }
  if (aligned && (transposed ? rows : cols) % 2 == 0 && (old_values > 0 || out.beta == 0)) {
    constexpr int pairs = old_values > 0 ? old_values / 2 : 1;
    // Of the thread's own rows and columns, counted from its first.
    const int own_rows = rows - fragment_row<paired_rows>(0, fresh_lane_index());
    const int own_cols = cols - fragment_col(fresh_lane_index());
    const auto exists = [&](int i) {
      return (transposed ? 0 : i % 2 * (paired_rows ? 1 : 8)) < own_rows &&
             i / 2 * 8 + (transposed ? i % 2 : 0) < own_cols;
    };
#pragma unroll
    for (int first = 0; first < count / 2; first += pairs) {
      Pair old[pairs] = {};
#pragma unroll
      for (int i = first; i < first + pairs; ++i) {
        if (old_values > 0 && out.beta != 0 && exists(i))
          old[i - first] = pair_in_c(i / 2 * 4, i % 2);
      }
#pragma unroll
      for (int i = first; i < first + pairs; ++i) {
        const auto updated = [&](int e) {
          const float sum = scaled(i / 2 * 4, i % 2, e);
          return old_values > 0 ? fmaf(out.beta, static_cast<float>(old[i - first].values[e]), sum)
                                : sum;
        };
        if (exists(i)) pair_in_c(i / 2 * 4, i % 2) = rounded(updated(0), updated(1));
      }
    }
    return;
  }
  // Old values are read a group ahead of the stores, or each load would wait for the last store.
  constexpr int group = 16;
#pragma unroll
  for (int first = 0; first < count; first += group) {
    if (2 * first >= cols) break;
    const auto for_each_inside = [&](const auto& act) {
#pragma unroll
      for (int i = first; i < first + group; ++i) {
        const int half = i / 2 % 2;
        const int offset = i / 4 * 8 + i % 2;
        if (fragment_row<paired_rows>(half) < rows && fragment_col() + offset < cols)
          act(i, *at(half, offset));
      }
    };
    float old[group] = {};
    if (out.beta != 0)
      for_each_inside([&](int i, Out& c) { old[i - first] = static_cast<float>(c); });
    for_each_inside([&](int i, Out& c) {
      c = static_cast<Out>(fmaf(out.beta, old[i - first], out.alpha * sums[i]));
    });
  }
}

/// The same for sums that carry the bits of integers, and a beta of 0 or 1.
template <int count>
__device__ __forceinline__ void store_integers(const Output<int32_t>& out, int row, int col,
                                               const float (&sums)[count]) {
  const int lane = fresh_lane_index();
  const Output<int32_t> own =
      out.from(row + fragment_row<false>(0, lane), col + fragment_col(lane));
  const auto rows = static_cast<int>(own.m), cols = static_cast<int>(own.n);
#pragma unroll
  for (int i = 0; i < count; ++i) {
    const int down = i / 2 % 2 * 8, across = i / 4 * 8 + i % 2;
    if (down >= rows || across >= cols) continue;
    int32_t& c = own.c[down * own.ldc + across];
    c = __float_as_int(sums[i]) + (own.beta != 0 ? c : 0);
  }
}

}  // namespace gemm::hopper
