// The table of elements. Converting a row's Type to float loads one code; the reverse rounds to
// nearest, and saturates where there is no infinity.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gemm/error.hpp"
#include "gemm/problem.hpp"

#ifdef __CUDACC__
#define GEMM_ANYWHERE __host__ __device__ inline
#else
#define GEMM_ANYWHERE inline
#endif

namespace gemm {

/// A whole number in the low bits of a byte; below 0, in two's complement.
template <int least, int most>
struct SmallInteger {
  uint8_t bits;

  SmallInteger() = default;
  GEMM_ANYWHERE explicit SmallInteger(float value)
      : bits(static_cast<int>(fminf(fmaxf(rintf(value), least), most)) & (most - least)) {}
  GEMM_ANYWHERE explicit operator float() const {
    return static_cast<float>(((bits - least) & (most - least)) + least);
  }
};

struct ElementFacts {
  const char* name;  // of PyTorch's type for an array of them
  cudaDataType_t cuda_type;
  double roundoff, smallest, largest;
  bool has_infinity = false, has_nan = false;
  int codes = 1;
};

template <class T, bool floating_output = false>
struct ElementRow : ElementFacts {
  using Type = T;
  static constexpr bool is_floating_output = floating_output;
};

/// Returns `action(row)`.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Action>
GEMM_ANYWHERE auto with_element(Element element, const Action& action) {
  // clang-format off
  switch (element) {
    case Element::f32: return action(ElementRow<float, true>{
        {"float32", CUDA_R_32F, 0x1p-24, 0x1p-149, FLT_MAX, true, true}});
    case Element::f16: return action(ElementRow<__half, true>{
        {"float16", CUDA_R_16F, 0x1p-11, 0x1p-24, 65504, true, true}});
    case Element::bf16: return action(ElementRow<__nv_bfloat16, true>{
        {"bfloat16", CUDA_R_16BF, 0x1p-8, 0x1p-133, 0x1.fep127, true, true}});
    case Element::e4m3: return action(ElementRow<__nv_fp8_e4m3, true>{
        {"float8_e4m3fn", CUDA_R_8F_E4M3, 0x1p-4, 0x1p-9, 448, false, true}});
    case Element::e5m2: return action(ElementRow<__nv_fp8_e5m2>{
        {"float8_e5m2", CUDA_R_8F_E5M2, 0x1p-3, 0x1p-16, 57344, false, true}});
    case Element::i8: return action(ElementRow<SmallInteger<-128, 127>>{
        {"int8", CUDA_R_8I, 0, 1, 128}});
    case Element::i32: return action(ElementRow<int32_t>{
        {"int32", CUDA_R_32I, 0, 1, 0x1p31}});
    case Element::e8m0: return action(ElementRow<__nv_fp8_e8m0>{
        {"uint8", CUDA_R_8F_UE8M0, 0.5, 0x1p-127, 0x1p127, false, true}});
    case Element::e2m1x2: return action(ElementRow<__nv_fp4_e2m1>{
        {"uint8", CUDA_R_4F_E2M1, 0.25, 0.5, 6, false, false, 2}});
    case Element::i4x2: return action(ElementRow<SmallInteger<-8, 7>>{
        {"uint8", CUDA_R_4I, 0, 1, 8, false, false, 2}});
    case Element::u4x2: return action(ElementRow<SmallInteger<0, 15>>{
        {"uint8", CUDA_R_4U, 0, 1, 15, false, false, 2}});
    case Element::u8: return action(ElementRow<SmallInteger<0, 255>>{
        {"uint8", CUDA_R_8U, 0, 1, 255}});
  }
  // clang-format on
  __builtin_unreachable();
}

inline ElementFacts facts_of(Element element) {
  return with_element(element, [](ElementFacts facts) { return facts; });
}

/// Returns `action(Type{})`, which is compiled only for the floating types that an output may have.
template <class Action>
auto with_output_type(Element element, const Action& action) {
  return with_element(element, [&](auto row) -> decltype(action(float{})) {
    if constexpr (decltype(row)::is_floating_output) {
      return action(typename decltype(row)::Type{});
    } else {
      throw Error(GEMM_INTERNAL_ERROR, "no product has a floating output of this type");
    }
  });
}

template <class To, class From>
GEMM_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(To));
  return to;
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, uint8_t,
                                  std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;

/// The bits of one code.
GEMM_ANYWHERE uint32_t encode(Element element, float value) {
  return with_element(element, [value](auto row) -> uint32_t {
    using Type = typename decltype(row)::Type;
    return same_bits<BitsOf<Type>>(static_cast<Type>(value));
  });
}

/// A float holds every code but INT32's.
template <class Real = float>
GEMM_ANYWHERE Real decode(Element element, uint32_t bits) {
  return with_element(element, [bits](auto row) -> Real {
    using Type = typename decltype(row)::Type;
    const auto code = same_bits<Type>(static_cast<BitsOf<Type>>(bits));
    return static_cast<std::conditional_t<std::is_integral_v<Type>, Real, float>>(code);
  });
}

/// The `index`th of an array whose elements have `size` bytes.
GEMM_ANYWHERE uint32_t bits_at(const void* data, int size, int64_t index) {
  if (size == 4) return static_cast<const uint32_t*>(data)[index];
  if (size == 2) return static_cast<const uint16_t*>(data)[index];
  return static_cast<const uint8_t*>(data)[index];
}

}  // namespace gemm
