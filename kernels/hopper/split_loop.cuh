// FP32 as six products of BF16 parts, which arrive as three stages: low, middle, high. Tensor
// cores truncate as they add, so the small products go first, and each step's sum is added outside
// them.
#pragma once

#include "device/repack.hpp"
#include "hopper/main_loop.cuh"

namespace gemm::hopper {

struct SplitLoop : LoopTraits {
  static constexpr int stages_per_step = split_parts;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    clear(sums);
    with_layouts<__nv_bfloat16>(at, [&](auto a_k_major, auto b_k_major) {
      typename Tile::Sums step_sums;
      const auto multiply = [&](int a_stage, int b_stage, bool add) {
        multiply_stage<__nv_bfloat16, decltype(a_k_major)::value, decltype(b_k_major)::value,
                       Tile::n>(step_sums, at.a + a_stage * Tile::stage_bytes,
                                at.b + b_stage * Tile::stage_bytes, add);
      };
#pragma unroll 1
      for (int step = 0; step < steps; ++step) {
        const int low = ring.take();
        const int middle = ring.take();
        const int high = ring.take();
        pin(step_sums);
        wgmma_begin();
        multiply(low, high, false);
        multiply(high, low, true);
        wgmma_commit();
        multiply(middle, middle, true);
        multiply(middle, high, true);
        multiply(high, middle, true);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(low);
        multiply(high, high, true);
        wgmma_commit();
        meanwhile(steps - 1 - step);
        wgmma_wait<1>();
        ring.release(middle);
        wgmma_wait<0>();
        pin(step_sums);
        ring.release(high);
#pragma unroll
        for (int i = 0; i < Tile::n / 2; ++i) sums[i] += step_sums[i];
      }
    });
  }
};

}  // namespace gemm::hopper
