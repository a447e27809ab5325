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
  template <class Tile>
  static constexpr bool ends_by_halves = Tile::n == 256 && !may_trim(use);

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
        run_in_turns<width, Tile::consumers == 2>(sums, ring, at, steps, meanwhile);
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
  static __device__ __forceinline__ void end_step(float* sums, float (&step_sums)[count],
                                                  const Scales& scales, StageRing& ring,
                                                  int stage) {
    if (!Scales::reads_late) release(ring, stage);
    pin(step_sums);
    scales.add(sums, 0, step_sums);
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
      const StepScales<use, width> scales(ring, previous, at);
      stage = ring.take();
      start_products<E4m3, width>(next, at, stage, false);
      wgmma_wait<1>();
      end_step(sums, running, scales, ring, previous);
    };
    const auto end_with = [&](auto& running) {
      const StepScales<use, width> scales(ring, stage, at);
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
  template <int width, bool has_other, class Meanwhile>
  static __device__ __forceinline__ void run_in_turns(float* sums, StageRing& ring,
                                                      const StageOperands& at, int steps,
                                                      const Meanwhile& meanwhile) {
    constexpr int parts = width > 192 ? 2 : 1;
    constexpr int part_width = width / parts;
    // With time to spare, a warpgroup would cut in on the other's products, until both ended
    // together and left the tensor cores idle.
    constexpr bool ordered = has_other && parts == 1;
    const int side = at.warp / 4;
    float part_sums[part_width / 2];
    const auto wait_for_turn = [&](bool condition) {
      if (ordered && condition) wait_at<2 * warpgroup_threads>(first_turn_barrier + side);
    };
    const auto start_part = [&](int stage, int first_col) {
      start_products<E4m3, part_width>(part_sums, at, stage, false, first_col);
      if (ordered) arrive_at<2 * warpgroup_threads>(first_turn_barrier + 1 - side);
    };
    const auto add_part = [&](const auto& scales, int first_col) {
      wgmma_wait<0>();
      pin(part_sums);
      scales.add(sums, first_col / 2, part_sums);
      pin(part_sums);
    };
    int stage = ring.take();
    wait_for_turn(side == 1);
    start_part(stage, 0);
    // Only the adding lies between one part's end and the next one's start. All else, the loop's
    // own branch too, is done while the tensor cores work.
#pragma unroll 1
    for (;;) {
      // Without it, ptxas may read the scales among the products, which then wait for them.
      if constexpr (in_each_step(use)) __syncwarp();
      const StepScales<use, width> scales(ring, stage, at);
      if constexpr (parts == 2) {
        add_part(scales, 0);
        start_part(stage, part_width);
      }
      if (--steps == 0) {
        meanwhile(0, [] {});
        add_part(scales, width - part_width);
        release(ring, stage);
        return wait_for_turn(side == 0);
      }
      meanwhile(steps, [] {});
      const int next = ring.take();
      add_part(scales, width - part_width);
      release(ring, stage);
      wait_for_turn(true);
      start_part(next, 0);
      stage = next;
    }
  }
};

}  // namespace gemm::hopper
