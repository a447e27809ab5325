// The warp of wgmma_persistent that puts block scales beside each stage. It copies word by word, so
// they may lie in any layout.
#pragma once

#include "hopper/persistent_params.cuh"
#include "hopper/stage_ring.cuh"

namespace gemm::hopper {

/// Each lane arrives at a stage's barrier once its copies have landed.
inline constexpr int scale_loader_arrivals = warp_threads;

/// It goes through the block's steps in the Loaders' order.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ void load_scales(const PersistentParams<Out>& p, StageRing ring,
                                            bool may_split) {
  constexpr bool by_row = Loop::scale_use == ScaleUse::by_row;
  constexpr int copies = (by_row ? Tile::m : Tile::n) / warp_threads;
  static_assert(copies * warp_threads <= fine_scales, "a stage has room for fewer scales");
  const ScaleSource &fine = p.scale_sources[by_row ? 0 : 1],
                    &coarse = p.scale_sources[by_row ? 1 : 0];
  const int lane = lane_index();
  auto queue = queue_of<Tile, Loop>(p, may_split);
  bool backwards = false;
  for (BlockWork work{}; queue.next(p.schedule, work); backwards = !backwards) {
    int fine_offsets[copies];
#pragma unroll
    for (int i = 0; i < copies; ++i)
      fine_offsets[i] =
          fine.offset(work.batch, (by_row ? work.row : work.col) + i * warp_threads + lane);
    const int coarse_offset = coarse.offset(work.batch + work.group,
                                            (by_row ? work.col : work.row) + lane * coarse_lines);
    const int stride = backwards ? -work.stride : work.stride;
    int step = work.first_step - (backwards ? stride * (work.steps - 1) : 0);
#pragma unroll 1
    for (int left = work.steps; left > 0; --left, step += stride, ring.advance()) {
      const Barrier landed = ring.acquire();
      const uint32_t target = ring.scales(ring.stage()) + lane * sizeof(float);
#pragma unroll
      for (int i = 0; i < copies; ++i) {
        copy_async<4>(target + i * warp_threads * sizeof(float),
                      fine.first + (fine_offsets[i] + step * fine.k_step), true);
      }
      if (lane < coarse_scales) {
        copy_async<4>(target + fine_scales * sizeof(float),
                      coarse.first + (coarse_offset + step * coarse.k_step), true);
      }
      landed.arrive_after_copies();
      __syncwarp();
    }
  }
  commit_copies();
  wait_for_copies<0>();
}

}  // namespace gemm::hopper
