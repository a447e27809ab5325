// Integer helpers for host and device code.
#pragma once

#ifdef __CUDACC__
#define GEMM_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define GEMM_HOST_DEVICE inline
#endif

namespace gemm {

inline constexpr int warp_threads = 32;

template <class T, class U>
GEMM_HOST_DEVICE constexpr auto ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
GEMM_HOST_DEVICE constexpr auto round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace gemm
