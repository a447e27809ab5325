// TF32 with an A that is not K-major. wgmma cannot read that from shared memory, but takes A from
// registers, which ordinary loads can fill in any order.
#pragma once

#include "hopper/main_loop.cuh"

namespace gemm::hopper {

struct Tf32RegisterLoop : LoopTraits {
  using LoopTraits::LoopTraits;

  static constexpr bool paired_rows = true;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    constexpr int box_bytes = 32 * row_bytes;
    const int row = warp_index() % 4 * 16 + lane_index() / 4 * 2;
    const uint32_t box = at.a + row / 32 * box_bytes;
    // A thread needs k and k + 4. Odd lanes fetch them the other way round, to use all banks.
    const bool odd = lane_index() % 2 != 0;
    const int first_k = lane_index() % 4 + (odd ? 4 : 0);
    const uint32_t first = box + swizzled(first_k, row % 32 * 4);
    const uint32_t second = box + swizzled(first_k ^ 4, row % 32 * 4);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int stage = ring.take();
      const int offset = stage * Tile::stage_bytes;
      uint32_t a[instructions_per_stage][4];
#pragma unroll
      for (int i = 0; i < instructions_per_stage; ++i) {
        const uint2 x = load_shared_pair(first + offset + i * 8 * row_bytes);
        const uint2 y = load_shared_pair(second + offset + i * 8 * row_bytes);
        a[i][0] = odd ? y.x : x.x;
        a[i][1] = odd ? y.y : x.y;
        a[i][2] = odd ? x.x : y.x;
        a[i][3] = odd ? x.y : y.y;
#pragma unroll
        for (uint32_t& word : a[i]) asm volatile("" : "+r"(word));
      }
      wgmma_begin();
#pragma unroll
      for (int i = 0; i < instructions_per_stage; ++i) {
        wgmma_tf32(sums, a[i], descriptor<true>(at.b + offset, i), step > 0 || i > 0);
      }
      wgmma_commit();
      meanwhile(steps - 1 - step, [] {});
      wgmma_wait<0>();
      pin(sums);
      ring.release(stage);
    }
  }
};

}  // namespace gemm::hopper
