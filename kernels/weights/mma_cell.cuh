// A warp multiplies its 16 lines of a cell with mma.sync.
#pragma once

#include "device/barrier.cuh"
#include "device/matrices.cuh"
#include "weights/codec.cuh"
#include "weights/tiling.hpp"

namespace gemm::weights {

#define GEMM_MMA(input)                                                      \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." input "." input               \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

template <class In>
__device__ __forceinline__ void add_product(float* sums, const uint32_t (&a)[4],
                                            const uint32_t* b) {
  if constexpr (Numbers<In>::is_f16) {
    GEMM_MMA("f16");
  } else {
    GEMM_MMA("bf16");
  }
}

#undef GEMM_MMA

/// Each four sums are two of the thread's first line and two of its second.
template <int count>
__device__ __forceinline__ void add_scaled(float (&sums)[count], const float (&more)[count],
                                           float2 multipliers) {
#pragma unroll
  for (int i = 0; i < count; ++i)
    sums[i] = fmaf(more[i], i % 4 < 2 ? multipliers.x : multipliers.y, sums[i]);
}

template <class In, class Half, int count>
__device__ __forceinline__ void multiply_cell(float (&sums)[count], const uint8_t* cell,
                                              uint32_t boxes, bool has_zero_points) {
  constexpr int width = 2 * count;
  const int lane = lane_index(), thread = static_cast<int>(threadIdx.x % cell_threads);
  const uint32_t own = boxes + lane % 8 * box_row_bytes + (lane / 8 ^ lane % 8) * 16;
  const Half first(cell, 0, thread, has_zero_points);
  const Half halves[] = {first, first.next(cell, thread, has_zero_points)};
  constexpr bool scales_sums = Half::template scales_sums<width>;
  float unscaled[count] = {};
  float* const target = scales_sums ? unscaled : sums;
#pragma unroll
  for (int half = 0; half < cell_boxes; ++half) {
#pragma unroll
    for (int step = 0; step < half_steps; step += 2) {
      uint32_t a[2][4], b[4];
      halves[half].template decode<!scales_sums>(step, a[0]);
      halves[half].template decode<!scales_sums>(step + 1, a[1]);
#pragma unroll
      for (int row = 0; row < width; row += 8) {
        load_matrices<false>(b, (own ^ step * 32) + (half * width + row) * box_row_bytes);
        add_product<In>(target + row / 2, a[0], b);
        add_product<In>(target + row / 2, a[1], b + 2);
      }
    }
  }
  if constexpr (scales_sums) add_scaled(sums, unscaled, halves[0].multipliers());
}

}  // namespace gemm::weights
