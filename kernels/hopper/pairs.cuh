// Two 16-bit elements in one register.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/elements.cuh"

namespace gemm::hopper {

template <class Out>
__device__ __forceinline__ uint32_t round_pair(float low, float high) {
  uint32_t pair = 0;
  if constexpr (std::is_same_v<Out, __half>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

/// The first (`which` 0) or the second.
template <class Out>
__device__ __forceinline__ float unpack(uint32_t pair, int which) {
  if constexpr (std::is_same_v<Out, __half>) {
    return __half2float(__ushort_as_half(static_cast<uint16_t>(pair >> 16 * which)));
  } else {
    return __uint_as_float(which == 0 ? pair << 16 : pair & 0xFFFF0000);
  }
}

}  // namespace gemm::hopper
