// Copies an operand's tiles with cp.async, so that they arrive as one row for each k whatever the
// operand's layout and alignment. One main loop then serves all four transposes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "device/async_copy.cuh"
#include "simt/operand.cuh"

namespace gemm::simt {

/// Walks along k. `Layout` gives the tile's `extent` in indices, its `depth` in k and its
/// `offset`s.
template <class Layout, int threads>
class AsyncLoader {
 public:
  __device__ __forceinline__ AsyncLoader(const Operand& operand, int64_t first_index,
                                         int64_t first_k, unsigned thread)
      : ld_(operand.ld), access_(operand.access) {
    with_pattern([&](auto pattern) {
      using P = decltype(pattern);
      const int row = thread / P::lanes, col = thread % P::lanes * P::width;
      const int index = P::transposing ? row : col;
      k_ = P::transposing ? col : row;
      indices_left_ = at_most(operand.size - first_index, extent) - index;
      offset_ = Layout::offset(k_, index) * sizeof(float);
      next_ = operand.first + (P::transposing ? (first_index + row) * ld_ + first_k + col
                                              : (first_k + row) * ld_ + first_index + col);
    });
  }

  /// Starts to copy the next tile, of which `k_left` steps exist; zeros stand for the rest.
  __device__ __forceinline__ void copy_next(uint32_t tile, int k_left) {
    with_pattern([&](auto pattern) { copy<decltype(pattern)>(tile, k_left - k_); });
  }

 private:
  static constexpr int extent = Layout::extent, depth = Layout::depth;

  /// `lanes` threads lie side by side along a row in memory, each moving `width` floats.
  template <bool Transposing, int Width, int Lanes>
  struct Pattern {
    static constexpr bool transposing = Transposing;
    static constexpr int width = Width, lanes = Lanes;
    static constexpr int rows = transposing ? extent : depth, cols = transposing ? depth : extent;
    static constexpr int pass_rows = threads / lanes, pass_cols = lanes * width;
    static_assert(threads % lanes == 0 && rows % pass_rows == 0 && cols % pass_cols == 0,
                  "a tile must split evenly among the threads that copy it");
  };
  // Few lanes to a row put a thread's copies at constant offsets from few pointers, so each
  // pattern takes no more than a 32-byte sector or a 128-byte line needs.
  using Transposing = Pattern<true, 1, 8>;
  using Elements = Pattern<false, 1, std::min(extent, std::max(threads / depth, 32))>;
  using Runs = Pattern<false, run, std::min(extent / run, std::max(threads / depth, 8))>;

  template <class Action>
  __device__ __forceinline__ void with_pattern(Action action) const {
    if (access_ == Access::transposing) {
      action(Transposing{});
    } else if (access_ == Access::runs) {
      action(Runs{});
    } else {
      action(Elements{});
    }
  }

  template <class P>
  __device__ __forceinline__ void copy(uint32_t tile, int k_left) {
    const float* line = next_;
#pragma unroll
    for (int row = 0; row < P::rows; row += P::pass_rows, line += P::pass_rows * ld_) {
#pragma unroll
      for (int col = 0; col < P::cols; col += P::pass_cols) {
        const int k = P::transposing ? col : row, index = P::transposing ? row : col;
        copy_async<P::width * sizeof(float)>(
            tile + offset_ + Layout::offset(k, index) * sizeof(float), line + col,
            k < k_left && index < indices_left_);
      }
    }
    next_ = P::transposing ? next_ + depth : line;
  }

  const float* next_;
  int64_t ld_;
  Access access_;
  int k_, indices_left_;
  uint32_t offset_;
};

}  // namespace gemm::simt
