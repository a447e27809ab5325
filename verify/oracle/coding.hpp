// How drawn values become an input's codes, and the block scales and zero points that go with them.
// All of it follows from the input's Format.
#pragma once

#include <cmath>
#include <cstdint>

#include "oracle/values.hpp"

namespace gemm::oracle {

struct Coding {
  Element element = {};
  float gain = 1;  // on a drawn value, so that few bits are all used
  /// Of a code less its zero point; 0 for floating elements, which take any value.
  float largest = 0;
  BlockGrid blocks = {};
  uint64_t key = 0;
  /// A block's scale has one of this many exponents from the least on.
  int least_exponent = 0, exponents = 1;
  bool powers_of_two = false;
  int least_zero_point = 0, zero_points = 0;  // the same; none if the format has none
  float rescaling = 1;                        // of all the blocks' scales: a power of two

  /// Without the rescaling.
  ORACLE_ANYWHERE float scale(int64_t block) const {
    const Draw draw{mix(key + static_cast<uint64_t>(block))};
    const int exponent = least_exponent + static_cast<int>(draw.bits >> 40) % exponents;
    const float drawn = ldexpf(powers_of_two ? 1 : 1 + draw.uniform(), exponent);
    return decode(blocks.element, encode(blocks.element, drawn));
  }

  /// A line changes its sign when its codes and its zero points are mirrored.
  ORACLE_ANYWHERE float zero_point(int64_t block, bool flipped) const {
    if (zero_points == 0) return 0;
    const auto drawn = static_cast<int>(mix(~key + static_cast<uint64_t>(block)) >> 40);
    const auto zero = static_cast<float>(least_zero_point + drawn % zero_points);
    return flipped ? largest - zero : zero;
  }

  ORACLE_ANYWHERE uint32_t code(float value, int64_t block, bool flipped) const {
    if (largest == 0) return encode(element, flipped ? -value : value);
    value = fminf(fmaxf(value * gain, -largest), largest);
    if (zero_points != 0) value = rintf(value);
    return encode(element, zero_point(block, flipped) + (flipped ? -value : value));
  }

  /// What a kernel makes of the value's code, before any FP32 scale.
  ORACLE_ANYWHERE float stored(float value, int64_t block) const {
    const float steps = decode(element, code(value, block, false)) - zero_point(block, false);
    return blocks.size != 0 ? steps * scale(block) : steps;
  }
};

/// For an input of a problem of these types. `blocks` is empty if its format has none.
Coding coding_of(const Format& format, const BlockGrid& blocks, Types types,
                 Distribution distribution, uint64_t key);

/// As wide as the output's format allows. For FP16 that means large activations and small weights.
Magnitudes magnitudes_of(Element element, bool is_a);

/// Whether an input may hold the lowest code of an integer, whose sign cannot be changed.
bool has_lowest_codes(const Problem& problem, Distribution distribution);

}  // namespace gemm::oracle
