// FP32 as products of 16-bit parts, which arrive as one stage each, from low to high: three
// products of FP16 parts where the scan has found that those suffice, and else six of BF16 parts.
// Tensor cores truncate as they add, so each step's sum is added outside them.
#pragma once

#include "device/line_scales.hpp"
#include "device/repack.hpp"
#include "hopper/fragment_store.cuh"
#include "hopper/main_loop.cuh"

namespace gemm::hopper {

/// Unless the operands were `scanned`, it has only the six.
template <bool scanned>
class SplitLoop : public LoopTraits {
 public:
  static constexpr bool follows_scan = scanned;

  template <class Params>
  __device__ explicit SplitLoop(const Params& p) : LoopTraits(p), scales_(p.scales) {
    if constexpr (!scanned) return;
    // The vote tells the compiler that it is the same across the warp.
    in_fp16_ = __all_sync(~0U, scales_.faults->fp16_suffices(scales_.k)) != 0;
  }

  __device__ int stages_per_step() const { return in_fp16_ ? fp16_parts : bf16_parts; }

  template <class Tile, class Meanwhile>
  __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                      const StageOperands& at, int steps,
                                      const Meanwhile& meanwhile) const {
    clear(sums);
    with_layouts<__half>(at, [&](auto a_k_major, auto b_k_major) {
      const auto multiply = [&](auto part, float* to, int a_stage, int b_stage, bool add) {
        multiply_stage<decltype(part), decltype(a_k_major)::value, decltype(b_k_major)::value,
                       Tile::n>(to, at.a + a_stage * Tile::stage_bytes,
                                at.b + b_stage * Tile::stage_bytes, add);
      };
      if (in_fp16_) {
        three_products(sums, ring, steps, multiply, meanwhile);
      } else {
        six_products(sums, ring, steps, multiply, meanwhile);
      }
    });
  }

  template <int count>
  __device__ __forceinline__ void unscale(float (&sums)[count], BoxOrigin first) const {
    if (!in_fp16_) return;
    const int lane = fresh_lane_index();
    const auto unit = [&](const LineUnits& units, int line) {
      return units.first + first.batch * units.stride + min(line, units.pitch - 2 + line % 2);
    };
    const float of_row[] = {*unit(scales_.a, first.row + fragment_row<false>(0, lane)),
                            *unit(scales_.a, first.row + fragment_row<false>(1, lane))};
#pragma unroll
    for (int block = 0; block < count / 4; ++block) {
      const float2 of_col = *reinterpret_cast<const float2*>(
          unit(scales_.b, first.col + 8 * block + fragment_col(lane)));
#pragma unroll
      for (int i = 4 * block; i < 4 * block + 4; ++i)
        sums[i] = sums[i] * of_row[i / 2 % 2] * (i % 2 == 0 ? of_col.x : of_col.y);
    }
  }

 private:
  /// The two small products weigh too little for their truncation to matter, so they stay in the
  /// tensor cores throughout, and keep those busy while the large one is added.
  template <int count, class Multiply, class Meanwhile>
  static __device__ __forceinline__ void three_products(float (&sums)[count], StageRing& ring,
                                                        int steps, const Multiply& multiply,
                                                        const Meanwhile& meanwhile) {
    const __half part{};
    float large[count], small[count];
    clear(small);
#pragma unroll 1
    do {
      const int low = ring.take();
      const int high = ring.take();
      pin(large);
      wgmma_begin();
      multiply(part, large, high, high, false);
      wgmma_commit();
      multiply(part, small, low, high, true);
      multiply(part, small, high, low, true);
      wgmma_commit();
      wgmma_wait<1>();
      pin(large);
#pragma unroll
      for (int i = 0; i < count; ++i) pin(sums[i] += large[i]);
      meanwhile(--steps, [] {});
      wgmma_wait<0>();
      ring.release(low);
      ring.release(high);
    } while (steps > 0);
    pin(small);
#pragma unroll
    for (int i = 0; i < count; ++i) sums[i] = fmaf(small[i], 1 / low_part_factor, sums[i]);
  }

  /// The small products go first.
  template <int count, class Multiply, class Meanwhile>
  static __device__ __forceinline__ void six_products(float (&sums)[count], StageRing& ring,
                                                      int steps, const Multiply& multiply,
                                                      const Meanwhile& meanwhile) {
    const __nv_bfloat16 part{};
    float step_sums[count];
#pragma unroll 1
    do {
      const int low = ring.take();
      const int middle = ring.take();
      const int high = ring.take();
      pin(step_sums);
      wgmma_begin();
      multiply(part, step_sums, low, high, false);
      multiply(part, step_sums, high, low, true);
      wgmma_commit();
      multiply(part, step_sums, middle, middle, true);
      multiply(part, step_sums, middle, high, true);
      multiply(part, step_sums, high, middle, true);
      wgmma_commit();
      wgmma_wait<1>();
      ring.release(low);
      multiply(part, step_sums, high, high, true);
      wgmma_commit();
      meanwhile(--steps, [] {});
      wgmma_wait<1>();
      ring.release(middle);
      wgmma_wait<0>();
      pin(step_sums);
      ring.release(high);
#pragma unroll
      for (int i = 0; i < count; ++i) sums[i] += step_sums[i];
    } while (steps > 0);
  }

  const LineScales& scales_;
  bool in_fp16_ = false;
};

}  // namespace gemm::hopper
