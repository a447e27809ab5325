// Conversions between float and the stored bits of each Element, on the host and the device.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

#include "oracle/matrix.hpp"

namespace gemm::oracle {

template <class To, class From>
ORACLE_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// Rounds to nearest.
ORACLE_ANYWHERE uint32_t encode(Element element, float value) {
  if (element == Element::f32) return same_bits<uint32_t>(value);
  if (element == Element::f16) return __half_raw(__float2half_rn(value)).x;
  if (element == Element::bf16) return __nv_bfloat16_raw(__float2bfloat16_rn(value)).x;
  return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, __NV_E4M3);
}

ORACLE_ANYWHERE float decode(Element element, uint32_t bits) {
  if (element == Element::f32) return same_bits<float>(bits);
  if (element == Element::bf16) return same_bits<float>(bits << 16);
  if (element == Element::f16) return __half2float(__half_raw{static_cast<uint16_t>(bits)});
  return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<uint8_t>(bits), __NV_E4M3));
}

ORACLE_ANYWHERE double value_at(const Matrix& matrix, int64_t offset) {
  return decode(matrix.storage.element, matrix.load(offset));
}

}  // namespace gemm::oracle
