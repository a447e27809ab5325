// The two warps of wgmma_persistent that put block scales beside each stage. They go through the
// block's steps in the Loaders' order.
//
// Each load into registers holds up the tensor cores for some 20 cycles, so there are few of those.
#pragma once

#include "device/launch.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/stage_ring.cuh"

namespace gemm::hopper {

struct alignas(16) PlaceInGroup {
  int row, col, group_end;
};
static_assert(tile_place_byte + sizeof(PlaceInGroup) <= stage_scale_bytes);

__device__ __forceinline__ PlaceInGroup& tile_place(const StageRing& ring, int stage) {
  return *static_cast<PlaceInGroup*>(
      __cvta_shared_to_generic(ring.scales(stage) + tile_place_byte));
}

template <class Tile, class Loop, class Out>
class ScaleLoader {
 public:
  /// At a stage's barrier. Each lane that writes scales arrives itself, or racecheck cannot follow.
  static __device__ int arrivals(const PersistentParams<Out>& p) {
    return 1 + (p.scales_by_tma ? 1 : warp_threads);
  }

  __device__ ScaleLoader(const PersistentParams<Out>& p, StageRing ring) : p_(p), ring_(ring) {}

  __device__ __forceinline__ void run(bool fine, bool may_split) {
    auto queue = queue_of<Tile, Loop>(p_, may_split);
    bool backwards = false;
    wait_for_previous_kernel();
    for (BlockWork work{}; queue.next(p_.schedule, work); backwards = !backwards) {
      const StepOrder order(work, backwards);
      if (!fine) {
        load_coarse(work, order);
      } else if (p_.scales_by_tma) {
        copy_fine(work, order);
      } else {
        gather_fine(work, order);
      }
    }
  }

 private:
  static constexpr bool by_row = Loop::scale_use == ScaleUse::by_row;

  __device__ float* stage_scales() const {
    return static_cast<float*>(__cvta_shared_to_generic(ring_.scales(ring_.stage())));
  }

  /// Each lane takes one of 32 steps.
  __device__ __forceinline__ void load_coarse(const BlockWork& work, const StepOrder& order) {
    constexpr int lines = by_row ? Tile::n : Tile::m, copies = coarse_run(lines) / coarse_lines;
    const ScaleSource& source = p_.scale_sources[by_row ? 1 : 0];
    const int lane = lane_index();
#pragma unroll 1
    for (int done = 0; done < work.steps; done += warp_threads) {
      const int count = min(warp_threads, work.steps - done);
      const int step = order.first + (done + min(lane, count - 1)) * order.stride;
      Vector<float, coarse_scales> scales{};
#pragma unroll
      for (int i = 0; i < lines / coarse_lines; ++i) {
        const int line = (by_row ? work.col : work.row) + i * coarse_lines;
        const bool repeats = i % copies != 0;
        scales.values[i] =
            repeats ? scales.values[i - i % copies]
                    : __ldg(source.first +
                            (source.offset(work.batch + work.group, line) + step * source.k_step));
      }
#pragma unroll 1
      for (int turn = 0; turn < count; ++turn, ring_.advance()) {
        const Barrier landed = ring_.acquire();
        if (lane == turn) {
          *reinterpret_cast<decltype(scales)*>(stage_scales() + fine_scales) = scales;
          if (Loop::grouped && done + turn == 0)
            tile_place(ring_, ring_.stage()) = {work.row, work.col, work.group_end};
          landed.arrive();
        }
        __syncwarp();
      }
    }
  }

  __device__ __forceinline__ void copy_fine(const BlockWork& work, const StepOrder& order) {
    const int line = by_row ? work.row : work.col;
    BoxOrigin at{line - scale_shift(line), order.first,
                 p_.scale_sources[by_row ? 0 : 1].matrix_step != 0 ? work.batch : 0};
#pragma unroll 1
    for (int left = work.steps; left > 0; --left, at.row += order.stride, ring_.advance()) {
      const Barrier landed = ring_.acquire();
      if (elect_one()) {
        landed.arrive_expecting(fine_scales * sizeof(float));
        tma_load(ring_.scales(ring_.stage()), p_.scale_map, at, landed);
      }
      __syncwarp();
    }
  }

  /// Word by word, from any layout. It asks for several steps' scales at once, so that the wait for
  /// memory comes only that often, and before their stages are free.
  __device__ __forceinline__ void gather_fine(const BlockWork& work, const StepOrder& order) {
    constexpr int words = (by_row ? Tile::m : Tile::n) / warp_threads;
    constexpr int at_once = trades_registers(Tile::m, Tile::n) ? 4 : 8;
    static_assert(words * warp_threads + scale_alignment <= fine_scales,
                  "a stage has room for fewer scales");
    const ScaleSource& source = p_.scale_sources[by_row ? 0 : 1];
    const int line = by_row ? work.row : work.col, lane = lane_index();
    int offsets[words];
#pragma unroll
    for (int i = 0; i < words; ++i)
      offsets[i] = source.offset(work.batch, line + i * warp_threads + lane);
    int step = order.first;
#pragma unroll 1
    for (int left = work.steps; left > 0; left -= at_once) {
      float scales[at_once][words];
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
#pragma unroll
        for (int i = 0; i < words; ++i)
          scales[s][i] = __ldg(source.first + (offsets[i] + step * source.k_step));
        if (s + 1 < left) step += order.stride;
      }
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
        if (s >= left) break;
        const Barrier landed = ring_.acquire();
#pragma unroll
        for (int i = 0; i < words; ++i)
          stage_scales()[scale_shift(line) + i * warp_threads + lane] = scales[s][i];
        landed.arrive();
        __syncwarp();
        ring_.advance();
      }
    }
  }

  const PersistentParams<Out>& p_;
  StageRing ring_;
};

}  // namespace gemm::hopper
