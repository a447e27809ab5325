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

template <class In, class Half, int count>
__device__ __forceinline__ void multiply_cell(float (&sums)[count], const uint8_t* cell,
                                              uint32_t boxes, bool has_zero_points) {
  constexpr int width = 2 * count;
  const int lane = lane_index(), thread = static_cast<int>(threadIdx.x % cell_threads);
  const uint32_t own = boxes + lane % 8 * box_row_bytes + (lane / 8 ^ lane % 8) * 16;
#pragma unroll
  for (int half = 0; half < cell_boxes; ++half) {
    const Half codes(cell, half, thread, has_zero_points);
#pragma unroll
    for (int step = 0; step < half_steps; step += 2) {
      uint32_t a[2][4], b[4];
      codes.decode(step, a[0]);
      codes.decode(step + 1, a[1]);
#pragma unroll
      for (int row = 0; row < width; row += 8) {
        load_matrices<false>(b, (own ^ step * 32) + (half * width + row) * box_row_bytes);
        add_product<In>(sums + row / 2, a[0], b);
        add_product<In>(sums + row / 2, a[1], b + 2);
      }
    }
  }
}

}  // namespace gemm::weights
