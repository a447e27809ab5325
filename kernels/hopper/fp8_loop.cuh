// FP8 tensor cores keep only about 14 bits of a sum, so each step's is added into FP32 outside
// them. A step is one block of scales deep, so those apply in the same instruction.
#pragma once

#include "hopper/step_scales.cuh"

namespace gemm::hopper {

template <ScaleUse use = ScaleUse::none>
struct Fp8Loop : LoopTraits {
  using LoopTraits::LoopTraits;

  static constexpr ScaleUse scale_use = use;
  static constexpr bool staggers = false;  // a lone warpgroup idles the tensor cores while it adds
  template <class Tile>
  static constexpr bool can_hold = Tile::m == 128 && Tile::n == 128;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    clear(sums);
    const auto run_at = [&](auto columns) {
      constexpr int width = decltype(columns)::value;
      if constexpr (Tile::m * Tile::n <= 64 * 128) {
        run_ahead<width>(sums, ring, at, steps, meanwhile);
      } else {
        run_in_turns<width>(sums, ring, at, steps, meanwhile);
      }
    };
    if constexpr (may_trim(use)) {
      with_width<Tile::n>(at, run_at);
    } else {
      run_at(Width<Tile::n>{});
    }
  }

 private:
  /// One lane speaks for all that have read the stage's scales.
  static __device__ __forceinline__ void release(StageRing& ring, int stage) {
    if constexpr (in_each_step(use)) __syncwarp();
    ring.release(stage);
  }

  /// Adds the last sums of a step that has ended, and frees its stage as soon as it can.
  template <class Scales, int count>
  static __device__ __forceinline__ void end_step(float* sums, int first, float (&step_sums)[count],
                                                  const Scales& scales, StageRing& ring,
                                                  int stage) {
    if (!Scales::reads_late) release(ring, stage);
    pin(step_sums);
    scales.add(sums, first, step_sums);
    if (Scales::reads_late) release(ring, stage);
  }

  /// A small tile has the registers to add one step's sums while the next step runs.
  template <int width, class Meanwhile>
  static __device__ __forceinline__ void run_ahead(float* sums, StageRing& ring,
                                                   const StageOperands& at, int steps,
                                                   const Meanwhile& meanwhile) {
    float even[width / 2], odd[width / 2];
    int stage = ring.take();
    start_products<E4m3, width>(even, at, stage, false);
    meanwhile(--steps, [] {});
    const auto hand_over = [&](auto& running, auto& next) {
      const int previous = stage;
      // Any later, ptxas would hold the next wgmma up until the scales have been read.
      const StepScales<use, width> scales(ring, previous, at.warp);
      stage = ring.take();
      start_products<E4m3, width>(next, at, stage, false);
      wgmma_wait<1>();
      end_step(sums, 0, running, scales, ring, previous);
    };
    const auto end_with = [&](auto& running) {
      const StepScales<use, width> scales(ring, stage, at.warp);
      wgmma_wait<0>();
      pin(running);
      scales.add(sums, 0, running);
    };
#pragma unroll 1
    while (steps >= 2) {
      hand_over(even, odd);
      meanwhile(--steps, [] {});
      hand_over(odd, even);
      meanwhile(--steps, [] {});
      __syncwarp();
    }
    if (steps == 1) {
      hand_over(even, odd);
      meanwhile(0, [] {});
      end_with(odd);
    } else {
      end_with(even);
    }
    release(ring, stage);
  }

  /// A warpgroup adds its sums while the other has the tensor cores. The widest tiles have the
  /// registers for that only in two parts.
  template <int width, class Meanwhile>
  static __device__ __forceinline__ void run_in_turns(float* sums, StageRing& ring,
                                                      const StageOperands& at, int steps,
                                                      const Meanwhile& meanwhile) {
    constexpr int parts = width > 192 ? 2 : 1;
    constexpr int part_width = width / parts;
    float part_sums[part_width / 2];
    int stage = ring.take();
    StepScales<use, width> scales(ring, stage, at.warp);
#pragma unroll 1
    do {
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        pin(part_sums);
        start_products<E4m3, part_width>(part_sums, at, stage, false, part * part_width);
        if (part == parts - 1) break;
        wgmma_wait<0>();
        pin(part_sums);
        scales.add(sums, 0, part_sums);
      }
      meanwhile(--steps, [] {});
      // Shared memory answers slowly beside wgmma, so the next step is got ready during this one.
      const int next = steps > 0 ? ring.take() : stage;
      const StepScales<use, width> next_scales(ring, next, at.warp);
      wgmma_wait<0>();
      end_step(sums, (width - part_width) / 2, part_sums, scales, ring, stage);
      stage = next;
      scales = next_scales;
    } while (steps > 0);
  }
};

}  // namespace gemm::hopper
