// Conversions between float and the stored bits of each Element, on the host and the device.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gemm/elements.hpp"
#include "oracle/matrix.hpp"

namespace gemm::oracle {

template <class To, class From>
ORACLE_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, uint8_t,
                                  std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;

/// Rounds to nearest.
ORACLE_ANYWHERE uint32_t encode(Element element, float value) {
  return with_element(element, [value](auto row) -> uint32_t {
    using Type = typename decltype(row)::Type;
    return same_bits<BitsOf<Type>>(static_cast<Type>(value));
  });
}

ORACLE_ANYWHERE float decode(Element element, uint32_t bits) {
  return with_element(element, [bits](auto row) {
    using Type = typename decltype(row)::Type;
    return static_cast<float>(same_bits<Type>(static_cast<BitsOf<Type>>(bits)));
  });
}

ORACLE_ANYWHERE double value_at(const Matrix& matrix, int64_t offset) {
  return decode(matrix.storage.element, matrix.load(offset));
}

}  // namespace gemm::oracle
