// The producer's side of the ring: it issues an operand's TMA loads.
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

/// One operand of one tile. A whole warp calls it, which keeps its arithmetic in the uniform
/// registers that TMA reads; a lone thread takes several times as long over each load.
class Producer {
 public:
  /// `first` is the tile's first row of op(A) or column of op(B); `target` is its place in stage 0.
  __device__ Producer(const TileLoad& load, uint32_t target, int stage_bytes, int first, int batch,
                      Sharing sharing = {})
      : load_(load),
        map_(first < load.edge ? load.map : load.edge_map),
        boxes_(first < load.edge ? load.boxes : load.edge_boxes),
        target_(target + sharing.slice * boxes_.slice_rows * row_bytes),
        stage_bytes_(stage_bytes),
        origin_{load.k_major ? 0 : first,
                (load.k_major ? first : 0) + sharing.slice * boxes_.slice_rows,
                load.batched ? batch : 0},
        col_step_(load.k_major ? load.row_elements : 0),
        row_step_(load.k_major ? 0 : load.row_elements),
        ranks_(sharing.ranks) {}

  /// Waits for the ring's next stage, and starts loading the `k_index`-th 128 bytes of K into it.
  __device__ void load(StageRing& ring, int k_index) const {
    BoxOrigin at{origin_.col + k_index * col_step_, origin_.row + k_index * row_step_,
                 origin_.batch};
    uint32_t target = target_ + ring.stage() * stage_bytes_;
    const Barrier landed = ring.acquire();
    if (elect_one()) landed.arrive_expecting(boxes_.bytes);
    int boxes = boxes_.count;
#pragma unroll 1
    do {
      if (load_.sharers == 1) {
        if (elect_one()) tma_load(target, map_, at, landed);
      } else {
        if (elect_one()) tma_multicast(target, map_, at, landed, ranks_);
      }
      at.col += row_step_;
      target += row_step_ * row_bytes;
      __syncwarp();
    } while (--boxes > 0);
    ring.advance();
  }

  /// Leaves its place in the ring's next stage empty.
  static __device__ void pass(StageRing& ring) {
    const Barrier landed = ring.acquire();
    if (elect_one()) landed.arrive();
    __syncwarp();
    ring.advance();
  }

 private:
  const TileLoad& load_;
  const CUtensorMap& map_;
  Boxes boxes_;
  uint32_t target_;
  int stage_bytes_;
  BoxOrigin origin_;
  int col_step_, row_step_;  // in elements, from one index of K to the next
  uint16_t ranks_;
};

}  // namespace gemm::hopper
