// Division by a number fixed at planning time, as a multiplication and a shift.
#pragma once

#include <cstdint>

#include "device/math.hpp"

namespace gemm {

class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value)
      : value_(value), shift_(value > 1 ? 32 - __builtin_clz(value - 1) : 0) {
    multiplier_ = static_cast<uint32_t>((((uint64_t{1} << shift_) - value) << 32) / value + 1);
  }

  GEMM_HOST_DEVICE int value() const { return value_; }
  /// `dividend` must not be negative.
  GEMM_HOST_DEVICE int divide(int dividend) const {
    const auto n = static_cast<uint32_t>(dividend);
    return static_cast<int>((static_cast<uint32_t>(uint64_t{n} * multiplier_ >> 32) + n) >> shift_);
  }

 private:
  int value_ = 1;
  uint32_t multiplier_ = 1;
  uint32_t shift_ = 0;
};

}  // namespace gemm
