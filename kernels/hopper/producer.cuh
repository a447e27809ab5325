// The producer's side of the ring: one thread issues an operand's TMA loads.
#pragma once

#include "hopper/stage_ring.cuh"
#include "hopper/tile_load.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

/// This block's place among those that share a tile, and their ranks as a mask.
struct Sharing {
  int slice = 0;
  uint16_t ranks = 0;
};

/// Waits for the ring's next stage, and starts loading the `k_index`-th 128 bytes of K into it.
/// `first` is the tile's first row of op(A) or column of op(B); `target` is its place in stage 0.
template <int stage_bytes>
__device__ __forceinline__ void load_stage(StageRing& ring, const TileLoad& load, uint32_t target,
                                           int first, int k_index, int batch,
                                           Sharing sharing = {}) {
  const int slice_row = sharing.slice * load.slice_rows;
  const int k = k_index * load.row_elements;
  BoxOrigin at{load.k_major ? k : first, (load.k_major ? first : k) + slice_row,
               load.batched ? batch : 0};
  target += ring.stage() * stage_bytes + slice_row * row_bytes;
  const Barrier landed = ring.acquire(load.bytes);
#pragma unroll 1
  for (int box = 0; box < load.boxes; ++box) {
    if (load.sharers == 1) {
      tma_load(target, load.map, at, landed);
    } else {
      tma_multicast(target, load.map, at, landed, sharing.ranks);
    }
    at.col += load.row_elements;
    target += load.row_elements * row_bytes;
  }
  ring.advance();
}

}  // namespace gemm::hopper
