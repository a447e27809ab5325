// FP32 sums on their way out through a warp's staging buffers, 32 columns at a time, so that L2
// gets whole lines and not quarters.
#pragma once

#include <type_traits>

#include "hopper/fragment_store.cuh"
#include "hopper/shared_layout.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

inline constexpr int float_chunk_cols = 32;

/// Writes `scale` times a chunk of the warp's sums to `buffer`: as 16 rows of 128 bytes, or
/// `transposed` as 32 rows of 64, in TMA's swizzle for that width. The bits of `exact` sums stay.
template <bool paired_rows, bool transposed, bool exact = false>
__device__ __forceinline__ void stage_floats(uint32_t buffer, const float* sums, float scale) {
  static_assert(paired_rows || !transposed, "a transposed store needs neighbouring rows");
  const int lane = fresh_lane_index();
  // Lanes that would meet in the banks take their pairs in another order.
  constexpr int exchange = transposed ? 1 : (paired_rows ? 0 : 4);
  const bool exchanges = lane / (transposed ? 1 : 4) % 2 != 0;
  const auto sum = [&](int pair, int e) {
    return sums[transposed ? pair / 2 * 4 + 2 * e + pair % 2 : 2 * pair + e];
  };
  const int first = transposed ? fragment_col(lane) * 64 + (lane / 4 * 8 ^ lane % 4 * 16)
                               : swizzled(fragment_row<paired_rows>(0, lane), lane % 4 * 8);
  const uint32_t own = buffer + (first ^ (exchanges ? (transposed ? 64 : exchange * 16) : 0));
#pragma unroll
  for (int pair = 0; pair < float_chunk_cols / 4; ++pair) {
    // Within its 512 bytes, the swizzle makes the way to another pair an exclusive or.
    const int away = transposed ? (pair / 2 * 8 + pair % 2) * 64
                                : swizzled(pair % 2 * (paired_rows ? 1 : 8), pair / 2 * 32);
    const auto value = [&](int e) {
      const float own_sum = exchanges ? sum(pair ^ exchange, e) : sum(pair, e);
      return exact ? own_sum : scale * own_sum;
    };
    const uint32_t place = (own ^ away % 512) + away / 512 * 512;
    *static_cast<float2*>(__cvta_shared_to_generic(place)) = {value(0), value(1)};
  }
}

/// Has TMA store the sums in C, or add them to it. `first` is their place there, and `cols` of
/// their columns exist.
template <bool paired_rows, bool transposed, class Out, int count>
__device__ __forceinline__ void store_floats(const Destination<Out>& to, const CUtensorMap& map,
                                             BoxOrigin first, int cols, const float (&sums)[count],
                                             uint32_t buffers) {
  static_assert(2 * count / float_chunk_cols % 2 == 0, "each tile starts with the same buffer");
#pragma unroll
  for (int col = 0; col < 2 * count; col += float_chunk_cols) {
    const uint32_t buffer = buffers + col / float_chunk_cols % 2 * staging_buffer_bytes;
    wait_for_store_reads<1>();
    __syncwarp();
    stage_floats<paired_rows, transposed, std::is_integral_v<Out>>(buffer, sums + col / 2,
                                                                   to.out.alpha);
    fence_async_proxy();
    __syncwarp();
    const BoxOrigin box{first.col + (transposed ? 0 : col), first.row + (transposed ? col : 0),
                        first.batch};
    if (col < cols && to.adds) {
      if (elect_one()) tma_add(map, box, buffer);
    } else if (col < cols) {
      if (elect_one()) tma_store(map, box, buffer);
    }
    commit_stores();
  }
}

/// Writes the sums, unscaled, to a row-major slot of partial sums, of which `rows` x `cols` count.
template <bool paired_rows, int count>
__device__ __forceinline__ void store_partial(float* first, int pitch, int rows, int cols,
                                              const float (&sums)[count], uint32_t buffer) {
  const int lane = fresh_lane_index();
  const int own_row = lane / 8;
  const int own_col = lane % 8 * 4;
  wait_for_store_reads<0>();
#pragma unroll
  for (int col = 0; col < 2 * count; col += float_chunk_cols) {
    if (col >= cols) break;
    __syncwarp();
    stage_floats<paired_rows, false>(buffer, sums + col / 2, 1);
    __syncwarp();
#pragma unroll
    for (int row = own_row; row < own_row + warp_rows; row += 4) {
      const float4 run = *static_cast<const float4*>(
          __cvta_shared_to_generic(buffer + swizzled(row, own_col * 4)));
      if (row < rows && col + own_col < cols)
        *reinterpret_cast<float4*>(first + row * pitch + col + own_col) = run;
    }
  }
  __syncwarp();
}

}  // namespace gemm::hopper
