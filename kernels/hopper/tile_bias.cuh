// The biases of a warp's part of a tile. They are loaded before its steps, and wait in a few
// registers: two neighbours of every 64 to a lane.
#pragma once

#include "core/fusion.cuh"
#include "hopper/fragment_store.cuh"
#include "hopper/pairs.cuh"

namespace gemm::hopper {

template <class Out, int tile_n>
class TileBias {
 public:
  __device__ TileBias(const Destination<Out>& to, const Fusion<Out>& fusion)
      : to_(to), fusion_(fusion) {}

  __device__ bool exists() const { return fusion_.bias != nullptr; }

  /// `row` and `col` are those of the warp's first sum. The biases are 4-byte aligned, and even in
  /// number.
  __device__ void load(int row, int col) {
    const int first = (along_rows() ? col : row) + 2 * fresh_lane_index();
    const int count = !exists() ? 0 : along_rows() ? to_.cols : to_.rows;
#pragma unroll
    for (int i = 0; i < tile_n / 64; ++i) {
      pairs_[i] = 0;
      if (first + 64 * i < count)
        pairs_[i] = __ldg(reinterpret_cast<const uint32_t*>(fusion_.bias + first + 64 * i));
    }
  }

  /// sums = alpha * sums + bias
  __device__ __forceinline__ void add_to(float (&sums)[tile_n / 2], float alpha) const {
    const int lane = fresh_lane_index();
    if (along_rows()) {
#pragma unroll
      for (int block = 0; block < tile_n / 8; ++block) {
        const uint32_t pair = __shfl_sync(~0U, pairs_[block / 8], block % 8 * 4 + lane % 4);
#pragma unroll
        for (int i = 4 * block; i < 4 * block + 4; ++i)
          sums[i] = fmaf(alpha, sums[i], unpack<Out>(pair, i % 2));
      }
      return;
    }
    float of_row[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = fragment_row<false>(half, lane);
      of_row[half] = unpack<Out>(__shfl_sync(~0U, pairs_[0], row / 2), row % 2);
    }
#pragma unroll
    for (int i = 0; i < tile_n / 2; ++i) sums[i] = fmaf(alpha, sums[i], of_row[i / 2 % 2]);
  }

 private:
  /// Whether they change along a row of the sums, and not from row to row.
  __device__ bool along_rows() const { return to_.transposed == fusion_.on_rows; }

  const Destination<Out>& to_;
  const Fusion<Out>& fusion_;
  uint32_t pairs_[tile_n / 64] = {};
};

}  // namespace gemm::hopper
