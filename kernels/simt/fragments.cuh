// A thread's registers: its values of A and B for one k, and its part of C.
#pragma once

#include <cstdint>

#include "device/args.cuh"
#include "simt/window.cuh"

namespace gemm::simt {

/// Predicated stores. Given an `if`, the compiler puts a branch around each one.
__device__ __forceinline__ void store_if(bool wanted, Floats<1>* target, Floats<1> piece) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.f32 [%1], %2;}" ::"r"(int{wanted}),
      "l"(target), "f"(piece.values[0])
      : "memory");
}
__device__ __forceinline__ void store_if(bool wanted, Floats<run>* target, Floats<run> piece) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v4.f32 [%1], {%2, %3, %4, %5};}" ::"r"(
          int{wanted}),
      "l"(target), "f"(piece.values[0]), "f"(piece.values[1]), "f"(piece.values[2]),
      "f"(piece.values[3])
      : "memory");
}

__device__ __forceinline__ void load_run(float* values, const float* source) {
  const float4 loaded = *reinterpret_cast<const float4*>(source);
  values[0] = loaded.x, values[1] = loaded.y, values[2] = loaded.z, values[3] = loaded.w;
}

template <class Tile>
struct Fragment {
  static_assert(Tile::thread_m % run == 0 && Tile::thread_n % run == 0,
                "a thread's rows and columns must be whole runs of four");

  float a[Tile::thread_m], b[Tile::thread_n];

  /// How far the thread's i-th row or column lies from its first.
  __device__ static constexpr int row(int i) { return i / run * Tile::row_step + i % run; }
  __device__ static constexpr int col(int j) { return j / run * Tile::col_step + j % run; }

  template <class SharedA, class SharedB>
  __device__ __forceinline__ void load(SharedA a_tile, SharedB b_tile, int k, Position mine) {
#pragma unroll
    for (int i = 0; i < Tile::thread_m; i += run) load_run(a + i, a_tile.at(k, mine.row + row(i)));
#pragma unroll
    for (int j = 0; j < Tile::thread_n; j += run) load_run(b + j, b_tile.at(k, mine.col + col(j)));
  }
};

template <class Tile>
struct Accumulator {
  float sums[Tile::thread_m][Tile::thread_n] = {};

  /// Adds the outer product. The register file has two banks for an FMA's three operands, so full
  /// speed needs one operand kept from the FMA before: hence the back-and-forth order.
  __device__ __forceinline__ void add(const Fragment<Tile>& values) {
#pragma unroll
    for (int i = 0; i < Tile::thread_m; ++i) {
#pragma unroll
      for (int step = 0; step < Tile::thread_n; ++step) {
        const int j = i % 2 == 0 ? step : Tile::thread_n - 1 - step;
        sums[i][j] = fmaf(values.a[i], values.b[j], sums[i][j]);
      }
    }
  }

  /// Adds `steps` outer products, reading each one's values while the one before is computed.
  /// `alongside(k)` runs once a step, for work that should hide among the FMAs.
  template <int steps, class SharedA, class SharedB, class Work>
  __device__ __forceinline__ void multiply(SharedA a_tile, SharedB b_tile, Position mine,
                                           Work alongside) {
    Fragment<Tile> values[2];
    values[0].load(a_tile, b_tile, 0, mine);
#pragma unroll
    for (int k = 0; k < steps; ++k) {
      if (k + 1 < steps) values[(k + 1) % 2].load(a_tile, b_tile, k + 1, mine);
      alongside(k);
      add(values[k % 2]);
    }
  }

  template <int steps, class SharedA, class SharedB>
  __device__ __forceinline__ void multiply(SharedA a_tile, SharedB b_tile, Position mine) {
    multiply<steps>(a_tile, b_tile, mine, [](int) {});
  }

  /// Updates C, where the thread's first element is C[row][col].
  __device__ __forceinline__ void store(const Output<float>& out, int64_t row, int64_t col) const {
    const Window part = Window{out.c, out.ldc, out.m, out.n}.from(row, col);
    float* first = out.c + row * out.ldc + col;
    const int rows = at_most(part.rows, Tile::m), cols = at_most(part.cols, Tile::n);
    if (part.runs_aligned() && cols % run == 0) {
      store_pieces<run>(out, first, rows, cols);
    } else {
      store_pieces<1>(out, first, rows, cols);
    }
  }

 private:
  /// Deciding the width once for the thread, not for each run, keeps this unrolled code short.
  template <int width>
  __device__ __forceinline__ void store_pieces(const Output<float>& out, float* first, int rows,
                                               int cols) const {
    using Piece = Floats<width>;
    const int cols_read = out.beta != 0 ? cols : 0;
#pragma unroll
    for (int i = 0; i < Tile::thread_m; ++i) {
      if (Fragment<Tile>::row(i) >= rows) return;
      float* line = first + Fragment<Tile>::row(i) * out.ldc;
#pragma unroll
      for (int j = 0; j < Tile::thread_n; j += width) {
        Piece* target = reinterpret_cast<Piece*>(line + Fragment<Tile>::col(j));
        Piece piece = Fragment<Tile>::col(j) < cols_read ? *target : Piece{};
#pragma unroll
        for (int e = 0; e < width; ++e) {
          piece.values[e] = fmaf(out.beta, piece.values[e], out.alpha * sums[i][j + e]);
        }
        store_if(Fragment<Tile>::col(j) < cols, target, piece);
      }
    }
  }
};

}  // namespace gemm::simt
