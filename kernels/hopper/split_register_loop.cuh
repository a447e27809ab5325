// Six BF16 products, where A arrives as FP32 and is split on its way through registers. If B is
// thin, that spares the copy of A, which would take longer than the products.
//
// A step is three stages, one for each part of B. The first two also hold half of the step's A
// each.
#pragma once

#include "device/repack.hpp"
#include "device/split_value.cuh"
#include "hopper/main_loop.cuh"

namespace gemm::hopper {

struct SplitRegisterLoop : LoopTraits {
  using LoopTraits::LoopTraits;

  static constexpr bool paired_rows = true;

  static __device__ constexpr int stages_per_step() { return bf16_parts; }
  static __device__ constexpr int stages_of_a() { return 2; }

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    clear(sums);
    typename Tile::Sums step_sums;
#pragma unroll 1
    do {
      const int low = ring.take();
      const int middle = ring.take();
      Fragments a;
      load_and_split(a, at, at.a + low * Tile::stage_bytes, at.a + middle * Tile::stage_bytes);
      const int high = ring.take();
      const auto multiply_all = [&](auto b_k_major) {
        const auto multiply = [&](int a_part, int b_stage, bool add) {
#pragma unroll
          for (int i = 0; i < instructions_per_stage; ++i) {
            constexpr bool k_major = decltype(b_k_major)::value;
            wgmma_16bit<__nv_bfloat16, k_major>(
                step_sums, a[a_part][i], descriptor<k_major>(at.b + b_stage * Tile::stage_bytes, i),
                add || i > 0);
          }
        };
        pin(step_sums);
        wgmma_begin();
        multiply(2, low, false);
        wgmma_commit();
        multiply(0, high, true);
        multiply(1, middle, true);
        multiply(2, middle, true);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(low);
        multiply(1, high, true);
        multiply(2, high, true);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(middle);
        wgmma_wait<0>();
        pin(step_sums);
      };
      at.b_k_major ? multiply_all(std::true_type{}) : multiply_all(std::false_type{});
      ring.release(high);
#pragma unroll
      for (int i = 0; i < Tile::n / 2; ++i) sums[i] += step_sums[i];
      meanwhile(--steps, [] {});
      __syncwarp();
    } while (steps > 0);
  }

 private:
  /// For each part, from low to high, and each instruction.
  using Fragments = uint32_t[bf16_parts][instructions_per_stage][4];

  /// By groups of 8 of K: the thread's two rows, and its two neighbours in each.
  using Values = float[2 * instructions_per_stage][2][2];

  template <bool k_major>
  static __device__ __forceinline__ void load(Values& values, uint32_t first_half,
                                              uint32_t second_half) {
    constexpr int box_bytes = 32 * row_bytes;
    const int row = warp_index() % 4 * 16 + lane_index() / 4 * 2;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int group = i / 2, next = i % 2;
      const int k = group % 4 * 8 + lane_index() % 4 * 2;
      const uint2 pair =
          load_shared_pair((group < 4 ? first_half : second_half) +
                           (k_major ? swizzled(row + next, k * 4)
                                    : row / 32 * box_bytes + swizzled(k + next, row % 32 * 4)));
      values[group][k_major ? next : 0][k_major ? 0 : next] = __uint_as_float(pair.x);
      values[group][k_major ? next : 1][k_major ? 1 : next] = __uint_as_float(pair.y);
    }
  }

  template <bool moderate>
  static __device__ __forceinline__ void split(const Values& values, Fragments& a) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      uint32_t pairs[bf16_parts];
      split_pair<moderate>(values[i / 2][i % 2][0], values[i / 2][i % 2][1], pairs);
#pragma unroll
      for (int part = 0; part < bf16_parts; ++part) {
        asm volatile("" : "+r"(pairs[part]));
        a[part][i / 4][i % 4] = pairs[part];
      }
    }
  }

  static __device__ __forceinline__ void load_and_split(Fragments& a, const StageOperands& at,
                                                        uint32_t first_half, uint32_t second_half) {
    Values values;
    at.a_k_major ? load<true>(values, first_half, second_half)
                 : load<false>(values, first_half, second_half);
    // Sums, since an SM adds twice as fast as it compares.
    float sizes[4] = {};
#pragma unroll
    for (int i = 0; i < 32; ++i) sizes[i % 4] += fabsf(values[i / 4][i / 2 % 2][i % 2]);
    const float size = (sizes[0] + sizes[1]) + (sizes[2] + sizes[3]);
    __all_sync(~0U, size <= largest_bf16) != 0 ? split<true>(values, a) : split<false>(values, a);
  }
};

}  // namespace gemm::hopper
