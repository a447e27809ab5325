// The C++ types behind each Types, and conversions between them and float.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "gemm/problem.hpp"

namespace gemm {

/// FP8 is only ever moved and handed to tensor cores, so its bits are all that kernels need.
struct E4m3 {
  uint8_t bits;
};

template <class InType, class OutType>
struct ElementPair {
  using In = InType;
  using Out = OutType;
};

template <Types types>
struct Elements;
template <>
struct Elements<Types::f32> : ElementPair<float, float> {};
template <>
struct Elements<Types::tf32> : ElementPair<float, float> {};
template <>
struct Elements<Types::f32_split> : ElementPair<float, float> {};
template <>
struct Elements<Types::f16> : ElementPair<__half, __half> {};
template <>
struct Elements<Types::bf16> : ElementPair<__nv_bfloat16, __nv_bfloat16> {};
template <>
struct Elements<Types::f16_f32> : ElementPair<__half, float> {};
template <>
struct Elements<Types::f16_acc16> : ElementPair<__half, __half> {};
template <>
struct Elements<Types::e4m3> : ElementPair<E4m3, __nv_bfloat16> {};

/// `count` elements that move as one load or store.
template <class T, int count>
struct alignas(sizeof(T) * count) Vector {
  T values[count];
};

}  // namespace gemm
