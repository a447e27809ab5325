// Views of matrices in global and in shared memory.
#pragma once

#include <cstdint>

#include "simt/tile.cuh"

namespace gemm::simt {

/// Floats that move as one load or store.
template <int count>
struct alignas(count * sizeof(float)) Floats {
  float values[count];

  __device__ __forceinline__ void operator+=(Floats other) {
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] += other.values[i];
  }
};

/// A 64-bit count of what is left, as an int that is cheap to compare inside a tile.
__device__ __forceinline__ int at_most(int64_t left, int limit) {
  return left < limit ? static_cast<int>(left) : limit;
}

/// A row-major matrix in global memory from some element on. Past its edges it reads as zero.
struct Window {
  const float* first;
  int64_t ld, rows, cols;

  __device__ Window from(int64_t row, int64_t col) const {
    return {first + row * ld + col, ld, rows - row, cols - col};
  }
  __device__ float at(int row, int col) const {
    return row < rows && col < cols ? first[row * ld + col] : 0;
  }
  __device__ bool runs_aligned() const {
    return reinterpret_cast<uintptr_t>(first) % sizeof(float4) == 0 && ld % run == 0;
  }
};

/// An operand's tile in shared memory: one row for each k, which holds A's rows or B's columns.
template <int Pitch>
struct SharedTile {
  static constexpr int pitch = Pitch;
  float* first;

  __device__ float* at(int k, int index) const { return first + k * pitch + index; }
};

/// One spare run after each row turns the next by four banks, so the 32 lanes of a transposing
/// store hit 32 banks, and rows stay aligned for 16-byte reads.
template <int extent>
using PaddedTile = SharedTile<extent + run>;

}  // namespace gemm::simt
