// An FP32 number as three BF16 numbers.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>

namespace gemm {

inline constexpr float largest_bf16 = 0x1.fep127F;

/// Splits two numbers into pairs of parts, from low to high, which add up exactly unless the low
/// ones underflow. An infinity goes into the low part, which only ever meets the other operand's
/// high part, beside a high part of its sign: in the high part it would meet zeros and give NaN.
/// Numbers that are `moderate`, at most `largest_bf16`, take half the instructions.
template <bool moderate = false>
__device__ __forceinline__ void split_pair(float first, float second, uint32_t (&pairs)[3]) {
  // Rounds both, and leaves what remains of them.
  const auto take = [&](float x, float y) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(x, y);
    const uint32_t bits = reinterpret_cast<const uint32_t&>(pair);
    first -= __uint_as_float(bits << 16);
    second -= __uint_as_float(bits & 0xFFFF0000);
    return bits;
  };
  const auto high = [](float x) {
    if (moderate) return x;
    return isinf(x) ? copysignf(1, x) : fmaxf(fminf(x, largest_bf16), -largest_bf16);
  };
  const auto middle = [](float x) { return !moderate && isinf(x) ? 0 : x; };
  pairs[2] = take(high(first), high(second));
  pairs[1] = take(middle(first), middle(second));
  pairs[0] = take(first, second);
}

}  // namespace gemm
