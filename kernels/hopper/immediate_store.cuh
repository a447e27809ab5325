// The epilogue for FP32 outputs, which are too large to hold: nothing is left for later. It has the
// interface of StagedStore.
#pragma once

#include "hopper/c_prefetch.cuh"
#include "hopper/stores.hpp"

namespace gemm::hopper {

template <class Tile, Stores stores, bool paired_rows, class Out>
class ImmediateStore {
 public:
  __device__ ImmediateStore(const Destination<Out>& to, const Fusion<Out>& fusion, int warp)
      : to_(to), warp_(warp), prefetch_(to, fusion.c, warp) {}

  __device__ void begin(BoxOrigin tile, int /*steps*/, bool /*whole*/) {
    if constexpr (fused) paced ? prefetch_.begin() : prefetch_.ask_for_all(tile);
  }
  __device__ int between_steps(BoxOrigin tile, int steps_left) {
    return paced ? prefetch_.advance(tile, steps_left) : 0;
  }
  __device__ void catch_up(BoxOrigin /*tile*/) const {}
  __device__ void abandon() const {}
  __device__ void drop() const {}
  __device__ void end() const {}

  __device__ void take(const typename Tile::Sums& sums, BoxOrigin tile, bool /*last*/) const {
    constexpr bool roomy = !paired_rows && Tile::consumers < 3 && Tile::n % 128 == 0;
    constexpr int old_values = !fused ? 0 : roomy ? 64 : 32;
    const Output<Out> out = to_.out.of_batch(tile.batch);
    const int row = tile.row + warp_ * warp_rows;
    if constexpr (paired_rows) {
      if (to_.transposed) return store_fragment<true, true, old_values>(out, row, tile.col, sums);
    }
    store_fragment<paired_rows, false, old_values>(out, row, tile.col, sums);
  }

 private:
  static constexpr bool fused = stores == Stores::fused;
  /// The narrowest tile has little C, and steps so short that one more branch shows.
  static constexpr bool paced = fused && Tile::n > 64;

  const Destination<Out>& to_;
  int warp_;
  CPrefetch<Tile, Out> prefetch_;
};

}  // namespace gemm::hopper
