// A block's threads copy tiles of A and B from global to shared memory, through registers.
#pragma once

#include "simt/window.cuh"

namespace gemm::simt {

/// Copies one float at a time, keeping the layout.
template <int threads, int rows, int cols>
__device__ __forceinline__ void copy_elements(const Window& source, float (&tile)[rows][cols]) {
  static_assert(threads % cols == 0 && rows % (threads / cols) == 0,
                "a tile's rows must split evenly among the threads that copy it");
  const int col = threadIdx.x % cols;
#pragma unroll
  for (int pass = 0; pass < rows; pass += threads / cols) {
    const int row = pass + threadIdx.x / cols;
    tile[row][col] = source.at(row, col);
  }
}

/// A thread's runs of a rows x cols tile on their way. `lanes` threads lie side by side in a row.
template <int rows, int cols, int threads, int lanes>
class StagedRuns {
 public:
  __device__ __forceinline__ void fetch(const Window& source) {
    if (source.rows >= rows && source.cols >= cols && source.runs_aligned()) {
      for_each([&](float4& value, int row, int col) {
        value = *reinterpret_cast<const float4*>(source.first + row * source.ld + col);
      });
    } else {
      for_each([&](float4& value, int row, int col) {
        value = {source.at(row, col), source.at(row, col + 1), source.at(row, col + 2),
                 source.at(row, col + 3)};
      });
    }
  }

  template <class Shared>
  __device__ __forceinline__ void store(Shared tile) {
    for_each([&](float4& value, int row, int col) {
      *reinterpret_cast<float4*>(tile.at(row, col)) = value;
    });
  }

  template <class Shared>
  __device__ __forceinline__ void store_transposed(Shared tile) {
    for_each([&](float4& value, int row, int col) {
      *tile.at(col, row) = value.x;
      *tile.at(col + 1, row) = value.y;
      *tile.at(col + 2, row) = value.z;
      *tile.at(col + 3, row) = value.w;
    });
  }

  /// `action(value, row, col)` for each run.
  template <class Action>
  __device__ __forceinline__ void for_each(Action action) {
    const int row = threadIdx.x / lanes;
    const int col = threadIdx.x % lanes * run;
#pragma unroll
    for (int i = 0; i < rows / pass_rows; ++i) {
#pragma unroll
      for (int j = 0; j < cols / pass_cols; ++j) {
        action(values_[i][j], row + i * pass_rows, col + j * pass_cols);
      }
    }
  }

 private:
  static constexpr int pass_rows = threads / lanes, pass_cols = lanes * run;
  static_assert(threads % lanes == 0 && rows % pass_rows == 0 && cols % pass_cols == 0,
                "a tile's runs must split evenly among the threads that copy it");

  float4 values_[rows / pass_rows][cols / pass_cols];
};

/// Two lanes read one 32-byte sector of A.
template <class Tile>
using RunsOfA = StagedRuns<Tile::m, Tile::k, Tile::threads, 2>;
template <class Tile>
using RunsOfB = StagedRuns<Tile::k, Tile::n, Tile::threads, Tile::threads / Tile::k>;

/// Copies both tiles 16 bytes at a time. A is transposed, so that a thread's rows lie side by side.
template <class Tile>
class RunLoader {
 public:
  __device__ __forceinline__ void fetch(const Window& a, const Window& b) {
    a_.fetch(a);
    b_.fetch(b);
  }

  template <class SharedA, class SharedB>
  __device__ __forceinline__ void store(SharedA a_tile, SharedB b_tile) {
    a_.store_transposed(a_tile);
    b_.store(b_tile);
  }

 private:
  RunsOfA<Tile> a_;
  RunsOfB<Tile> b_;
};

}  // namespace gemm::simt
