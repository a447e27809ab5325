// The main loop over a ring of shared-memory stages that cp.async fills ahead of the warps.
#pragma once

#include <cstdint>

#include "device/async_copy.cuh"
#include "tensor/block.cuh"
#include "tensor/warp_product.cuh"

namespace gemm::tensor {

template <Types types, class Tile, bool trans_a, bool trans_b, class Index>
class Pipeline {
 public:
  /// Starts the first loads. Whatever the caller does before multiply() hides behind them.
  __device__ __forceinline__ Pipeline(const MmaArgs<types, Index>& args,
                                      const BlockWork<Index>& work)
      : loader_(args, work), to_load_(work.depth) {
#pragma unroll 1
    for (int i = 0; i < Tile::stages - 1; ++i) {
      load_step();
      stage_ += Tile::stage_bytes;
    }
  }

  /// Computes the block's work, and returns the calling warp's product.
  __device__ __forceinline__ auto multiply() {
    WarpProduct<types, Tile, Loader> product;
#pragma unroll 1
    while (to_load_ > -(Tile::stages - 1) * Loader::k) {
      wait_for_copies<Tile::stages - 2>();
      __syncthreads();  // The oldest step has arrived, and the one before it has been read.
      load_step();
      stage_ = stage_ == (Tile::stages - 1) * Tile::stage_bytes ? 0 : stage_ + Tile::stage_bytes;
      product.add_step(shared_address(block_memory()) + stage_);
    }
    return product;
  }

 private:
  using Loader = OperandLoader<types, Tile, trans_a, trans_b, Index>;
  static_assert(Tile::stages >= 2, "a pipeline needs a stage to fill and a stage to read");

  /// Past the end of K the group is empty, which keeps the count of pending groups constant.
  __device__ __forceinline__ void load_step() {
    if (to_load_ > 0) {
      loader_.template load_step<Copy::async>(shared_address(block_memory()) + stage_, to_load_);
    }
    commit_copies();
    to_load_ -= Loader::k;
  }

  Loader loader_;
  Index to_load_;
  uint32_t stage_ = 0;
};

}  // namespace gemm::tensor
