// FP8 tensor cores keep only about 14 bits of a sum, so each step's is added into FP32 outside
// them.
#pragma once

#include "hopper/main_loop.cuh"

namespace gemm::hopper {

struct Fp8Loop : LoopTraits {
  using LoopTraits::LoopTraits;

  static constexpr bool staggers = false;  // a lone warpgroup idles the tensor cores while it adds
  template <class Tile>
  static constexpr bool can_hold = Tile::m == 128 && Tile::n == 128;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    clear(sums);
    with_width<Tile::n>(at, [&](auto columns) {
      constexpr int width = decltype(columns)::value;
      if constexpr (Tile::m * Tile::n <= 64 * 128) {
        run_ahead<width>(sums, ring, at, steps, meanwhile);
      } else {
        run_in_turns<width>(sums, ring, at, steps, meanwhile);
      }
    });
  }

 private:
  template <int count>
  static __device__ __forceinline__ void add(float* sums, float (&step_sums)[count]) {
    pin(step_sums);
#pragma unroll
    for (int i = 0; i < count; ++i) pin(sums[i] += step_sums[i]);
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
      stage = ring.take();
      start_products<E4m3, width>(next, at, stage, false);
      wgmma_wait<1>();
      ring.release(previous);
      add(sums, running);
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
      wgmma_wait<0>();
      add(sums, odd);
    } else {
      wgmma_wait<0>();
      add(sums, even);
    }
    ring.release(stage);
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
#pragma unroll 1
    do {
      const int stage = ring.take();
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        pin(part_sums);
        start_products<E4m3, part_width>(part_sums, at, stage, false, part * part_width);
        if (part == parts - 1) meanwhile(--steps, [] {});
        wgmma_wait<0>();
        if (part == parts - 1) ring.release(stage);
        add(sums + part * part_width / 2, part_sums);
      }
    } while (steps > 0);
  }
};

}  // namespace gemm::hopper
