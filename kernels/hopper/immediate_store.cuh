// The epilogue for 32-bit outputs, which are too large to hold, and for FP8 ones, which are quickly
// stored: nothing is left for later. It has the interface of StagedStore.
#pragma once

#include "hopper/byte_store.cuh"
#include "hopper/c_prefetch.cuh"
#include "hopper/float_staging.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/stores.hpp"

namespace gemm::hopper {

template <class Tile, Stores stores, bool paired_rows, class Out>
class ImmediateStore {
 public:
  /// `warp` counts the consumers alone.
  __device__ ImmediateStore(const PersistentParams<Out>& p, uint32_t buffers, int warp)
      : to_(p.to),
        map_(p.out_map),
        buffers_(buffers + warp * staging_bytes_per_warp),
        warp_(warp),
        prefetch_(p.to, p.fusion.c, warp) {}

  __device__ void begin(BoxOrigin tile, int /*steps*/, bool /*whole*/) {
    if constexpr (fused) paced ? prefetch_.begin() : prefetch_.ask_for_all(tile);
  }
  __device__ int between_steps(BoxOrigin tile, int steps_left) {
    return paced ? prefetch_.advance(tile, steps_left) : 0;
  }
  __device__ void catch_up(BoxOrigin /*tile*/) const {}
  __device__ void abandon() const {}
  __device__ void drop() const {}
  /// Shared memory must outlast the stores that read it.
  __device__ void end() const { wait_for_store_reads<0>(); }

  __device__ void take(const typename Tile::Sums& sums, BoxOrigin tile, bool /*last*/) const {
    if constexpr (paired_rows) {
      if (to_.transposed) return store<true>(sums, tile);
    }
    store<false>(sums, tile);
  }

 private:
  template <bool transposed>
  __device__ __forceinline__ void store(const typename Tile::Sums& sums, BoxOrigin tile) const {
    const int row = tile.row + warp_ * warp_rows;
    if constexpr (sizeof(Out) == 1) {
      if (store_bytes(to_.out.of_batch(tile.batch), row, tile.col, sums)) return;
    } else if (to_.by_tma && to_.out.beta == 0) {
      const BoxOrigin first{transposed ? row : tile.col, transposed ? tile.col : row, tile.batch};
      return store_floats<paired_rows, transposed>(
          to_, map_, first, row < to_.rows ? to_.cols - tile.col : 0, sums, buffers_);
    }
    if constexpr (std::is_integral_v<Out>) {
      store_integers(to_.out.of_batch(tile.batch), row, tile.col, sums);
    } else {
      constexpr bool roomy = !paired_rows && Tile::consumers < 3 && Tile::n % 128 == 0;
      constexpr int old_values = !fused || sizeof(Out) == 1 ? 0 : roomy ? 64 : 32;
      store_fragment<paired_rows, transposed, old_values>(to_.out.of_batch(tile.batch), row,
                                                          tile.col, sums);
    }
  }

  static constexpr bool fused = stores == Stores::fused;
  /// The narrowest tile has little C, and steps so short that one more branch shows.
  static constexpr bool paced = fused && Tile::n > 64;

  const Destination<Out>& to_;
  const CUtensorMap& map_;
  uint32_t buffers_;
  int warp_;
  CPrefetch<Tile, Out> prefetch_;
};

}  // namespace gemm::hopper
