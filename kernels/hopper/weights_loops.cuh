// How a warpgroup multiplies its cells of some steps of the ring, and adds them to its sums.
#pragma once

#include "hopper/stage_ring.cuh"
#include "hopper/wgmma.cuh"
#include "weights/mma_cell.cuh"

namespace gemm::hopper {

/// Where a warpgroup finds its cell and its boxes of op(A) in stage 0.
struct CellOperands {
  const uint8_t* cell;
  uint32_t boxes;
  int stage_bytes;
  bool has_zero_points;
};

/// For up to 16 rows this is faster than wgmma, since no warp waits for another.
template <class In, class Half, int count>
__device__ __forceinline__ void multiply_by_warp(float (&sums)[count], StageRing& ring,
                                                 const CellOperands& at, int steps) {
#pragma unroll 1
  do {
    const int stage = ring.take(), offset = stage * at.stage_bytes;
    weights::multiply_cell<In, Half>(sums, at.cell + offset, at.boxes + offset, at.has_zero_points);
    __syncwarp();
    ring.release(stage);
  } while (--steps > 0);
}

/// Half of a cell multiplies while the next half is decoded into other registers. No wgmma runs
/// from one step into the next: ptxas would keep its registers through every other format's loop.
template <class In, class Half, int count>
__device__ __forceinline__ void multiply_by_warpgroup(float (&sums)[count], StageRing& ring,
                                                      const CellOperands& at, int steps) {
  constexpr int width = 2 * count;
  constexpr bool scales_sums = Half::template scales_sums<width>;
  float unscaled[count];
  auto& target = scales_sums ? unscaled : sums;
  uint32_t a[weights::cell_boxes][weights::half_steps][4];
  const auto decode = [&](int stage, int half) {
    const Half codes(at.cell + stage * at.stage_bytes, half,
                     static_cast<int>(threadIdx.x % warpgroup_threads), at.has_zero_points);
#pragma unroll
    for (int i = 0; i < weights::half_steps; ++i) {
      codes.template decode<!scales_sums>(i, a[half][i]);
#pragma unroll
      for (uint32_t& word : a[half][i]) asm volatile("" : "+r"(word));
    }
    return codes.multipliers();
  };
  const auto multiply = [&](int stage, int half) {
    const uint32_t box = at.boxes + stage * at.stage_bytes + half * width * weights::box_row_bytes;
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < weights::half_steps; ++i)
      wgmma_16bit<In, true>(target, a[half][i], descriptor<true>(box, i),
                            !scales_sums || half + i > 0);
    wgmma_commit();
  };
  int next = ring.take();
  decode(next, 0);
#pragma unroll 1
  do {
    const int stage = next;
    multiply(stage, 0);
    const float2 multipliers = decode(stage, 1);
    // After the last step it decodes its own stage again, which costs less than a branch. The
    // widest tile has too few warpgroups to hide all that ptxas moves behind the last wait.
    const bool goes_on = --steps > 0;
    if (width > 128 && goes_on) next = ring.take();
    multiply(stage, 1);
    wgmma_wait<1>();
    if (width <= 128 && goes_on) next = ring.take();
    decode(next, 0);
    wgmma_wait<0>();
    pin(target);
    __syncwarp();
    ring.release(stage);
    if constexpr (scales_sums) weights::add_scaled(sums, unscaled, multipliers);
  } while (steps > 0);
}

}  // namespace gemm::hopper
