// The producer's side of the ring: it issues an operand's TMA loads.
#pragma once

#include "hopper/stage_ring.cuh"
#include "hopper/tile_load.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

/// One operand of one tile. A whole warp calls it, which keeps its arithmetic in the uniform
/// registers that TMA reads; a lone thread takes several times as long over each load.
class Producer {
 public:
  /// `first` is the tile's first row of op(A) or column of op(B); `target` is its place in stage 0.
  /// `rank` is the block's in its cluster.
  __device__ Producer(const TileLoad& load, uint32_t target, int stage_bytes, int first, int batch,
                      int rank = 0)
      : Producer(load, target, stage_bytes, first, batch, rank, first < load.edge) {}

  /// Unless it is `whole`, the tile takes the boxes of the edge.
  __device__ Producer(const TileLoad& load, uint32_t target, int stage_bytes, int first, int batch,
                      int rank, bool whole)
      : map_(load.maps[whole ? 0 : 1]),
        boxes_(load.boxes[whole ? 0 : 1]),
        target_(target + load.sharers.slice(rank) * boxes_.slice_rows * row_bytes),
        stage_bytes_(stage_bytes),
        origin_{first - first * load.k_major,
                first * load.k_major + load.sharers.slice(rank) * boxes_.slice_rows,
                batch * load.batched},
        col_step_(load.col_step),
        row_step_(load.row_step),
        ranks_(load.sharers.ranks(rank)) {}

  /// Of one stage.
  __device__ int bytes() const { return boxes_.bytes; }

  /// Waits for the ring's stage, and starts loading the `k_index`-th 128 bytes of K into it.
  template <bool multicast = false>
  __device__ void load(const StageRing& ring, int k_index) const {
    const Barrier landed = ring.acquire();
    if (elect_one()) issue<multicast>(ring.stage(), landed, k_index);
    __syncwarp();
  }

  /// Leaves its place in the ring's stage empty.
  static __device__ void pass(const StageRing& ring) {
    const Barrier landed = ring.acquire();
    if (elect_one()) landed.arrive();
    __syncwarp();
  }

  /// What load() leaves to one lane, once the stage is free.
  template <bool multicast>
  __device__ void issue(int stage, Barrier landed, int k_index) const {
    BoxOrigin at{origin_.col + k_index * col_step_, origin_.row + k_index * row_step_,
                 origin_.batch};
    uint32_t target = target_ + stage * stage_bytes_;
    landed.arrive_expecting(boxes_.bytes);
#pragma unroll
    for (int box = 0; box < most_boxes; ++box) {
      if (box > 0 && box >= boxes_.count) break;
      if constexpr (multicast) {
        tma_multicast(target, map_, at, landed, ranks_);
      } else {
        tma_load(target, map_, at, landed);
      }
      at.col += row_step_;
      target += row_step_ * row_bytes;
    }
  }

  /// Brings a stage's first box into L2.
  __device__ void prefetch(int k_index) const {
    tma_prefetch(map_, {origin_.col + k_index * col_step_, origin_.row + k_index * row_step_,
                        origin_.batch});
  }

 private:
  static constexpr int most_boxes = 4;

  const CUtensorMap& map_;
  Boxes boxes_;
  uint32_t target_;
  int stage_bytes_;
  BoxOrigin origin_;
  int col_step_, row_step_;
  uint16_t ranks_;
};

}  // namespace gemm::hopper
