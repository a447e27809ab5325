// Stores a warp's 16 rows of sums as FP8. Four lanes exchange their pairs, so that each writes
// eight bytes of a row and together they fill a sector.
#pragma once

#include <cuda_fp8.h>

#include "hopper/fragment_store.cuh"

namespace gemm::hopper {

/// From the sums whose first element is C[row][col]. False, with nothing stored, unless beta is 0
/// and the rows are whole and aligned.
template <int count>
__device__ __forceinline__ bool store_bytes(const Output<__nv_fp8_e4m3>& out, int row, int col,
                                            const float (&sums)[count]) {
  const bool aligned = (reinterpret_cast<uintptr_t>(out.c) | out.ldc) % sizeof(uint2) == 0;
  if (!aligned || out.beta != 0 || out.n - col < 2 * count) return false;
  constexpr uint32_t lows = 0x5410, highs = 0x7632;
  const int lane = fresh_lane_index();
  const bool is_odd = lane % 2 != 0, is_upper = lane % 4 >= 2;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int own_row = row + fragment_row<false>(half, lane);
    auto* const first = reinterpret_cast<uint2*>(out.c + own_row * out.ldc + col) + lane % 4;
#pragma unroll
    for (int i = 2 * half; i < count; i += 16) {
      const auto two_blocks = [&](int at) {
        const float4 x{out.alpha * sums[at], out.alpha * sums[at + 1], out.alpha * sums[at + 4],
                       out.alpha * sums[at + 5]};
        return __nv_fp8x4_e4m3(x).__x;
      };
      const uint32_t left = two_blocks(i), right = two_blocks(i + 8);
      const uint32_t far = __shfl_xor_sync(~0U, is_upper ? left : right, 2);
      const uint32_t lower = is_upper ? far : left, upper = is_upper ? right : far;
      const uint32_t kept = __byte_perm(lower, upper, is_odd ? highs : lows);
      const uint32_t near =
          __shfl_xor_sync(~0U, __byte_perm(lower, upper, is_odd ? lows : highs), 1);
      const uint32_t even = is_odd ? near : kept, odd = is_odd ? kept : near;
      if (own_row < out.m)
        first[i / 16 * 4] = {__byte_perm(even, odd, lows), __byte_perm(even, odd, highs)};
    }
  }
  return true;
}

}  // namespace gemm::hopper
