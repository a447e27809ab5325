// The warp of wgmma_persistent that puts block scales beside each stage. It reads word by word, so
// they may lie in any layout.
#pragma once

#include "hopper/persistent_params.cuh"
#include "hopper/stage_ring.cuh"

namespace gemm::hopper {

/// It goes through the block's steps in the Loaders' order. It asks for several steps' scales at
/// once, so that the wait for memory comes only that often, and before their stages are free.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ void load_scales(const PersistentParams<Out>& p, StageRing ring,
                                            bool may_split) {
  constexpr bool by_row = Loop::scale_use == ScaleUse::by_row;
  constexpr int words = (by_row ? Tile::m : Tile::n) / warp_threads;
  constexpr int at_once = trades_registers(Tile::m, Tile::n) ? 4 : 8;
  static_assert(words * warp_threads <= fine_scales, "a stage has room for fewer scales");
  const ScaleSource &fine = p.scale_sources[by_row ? 0 : 1],
                    &coarse = p.scale_sources[by_row ? 1 : 0];
  const int lane = lane_index();
  auto queue = queue_of<Tile, Loop>(p, may_split);
  bool backwards = false;
  for (BlockWork work{}; queue.next(p.schedule, work); backwards = !backwards) {
    int offsets[words + 1];
#pragma unroll
    for (int i = 0; i < words; ++i)
      offsets[i] =
          fine.offset(work.batch, (by_row ? work.row : work.col) + i * warp_threads + lane);
    offsets[words] =
        coarse.offset(work.batch + work.group,
                      (by_row ? work.col : work.row) + lane % coarse_scales * coarse_lines);
    const StepOrder order(work, backwards);
    int step = order.first;
#pragma unroll 1
    for (int left = work.steps; left > 0; left -= at_once) {
      float scales[at_once][words + 1];
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
#pragma unroll
        for (int i = 0; i < words; ++i)
          scales[s][i] = __ldg(fine.first + (offsets[i] + step * fine.k_step));
        scales[s][words] = __ldg(coarse.first + (offsets[words] + step * coarse.k_step));
        if (s + 1 < left) step += order.stride;
      }
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
        if (s >= left) break;
        const Barrier landed = ring.acquire();
        float* target = static_cast<float*>(__cvta_shared_to_generic(ring.scales(ring.stage())));
#pragma unroll
        for (int i = 0; i < words; ++i) target[i * warp_threads + lane] = scales[s][i];
        if (lane < coarse_scales) target[fine_scales + lane] = scales[s][words];
        landed.arrive();
        __syncwarp();
        ring.advance();
      }
    }
  }
}

}  // namespace gemm::hopper
