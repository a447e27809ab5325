// When three FP16 products are as accurate as FP32, and how to scale their operands.
//
// A line is a row of op(A) or a column of op(B). Scaled by a power of two so that its largest
// element is in [2^14, 2^15), an element is an FP16 number plus 2^-11 times another. Beside a
// rounding of the element itself, that leaves each term of a sum off by at most 2^-19, and the sum
// by K * 2^-19. That is harmless if it is below 2^-24 of the sum of the terms' magnitudes.
//
// Say an element lies d binades below its line's largest, and a line's deficit is the sum of those.
// If two lines are both nonzero in L places, the arithmetic mean of those terms is at least their
// geometric one: their magnitudes sum to L * 2^(28 - deficits / L) or more. So it is enough that L
// is K / 8, and the deficits at most 20 L.
#pragma once

#include <cstdint>
#include <cstring>

#include "device/math.hpp"

namespace gemm {

inline constexpr int scaled_exponent = 14;
inline constexpr float low_part_factor = 0x1p11F;
/// A deeper line could overflow its tally.
inline constexpr int64_t deepest_scaled_line = 1 << 22;

/// The worst over some lines of one operand. Zeros stand for no line at all.
struct LineFaults {
  uint32_t deficit;
  uint32_t gaps;  // elements that are zero or subnormal
};

/// The same for the whole of both operands.
struct ScalingFaults {
  LineFaults a, b;

  GEMM_HOST_DEVICE bool fp16_suffices(int k) const {
    const int64_t shared = int64_t{k} - a.gaps - b.gaps;
    return 8 * shared >= k && int64_t{a.deficit} + b.deficit <= 20 * shared;
  }
};

/// What is known of a line, or of a part of one.
struct LineTally {
  uint32_t largest;    // the bits of a magnitude, which order as it does
  uint32_t exponents;  // their sum, with FP32's bias
  uint32_t normals;    // the elements whose exponent is not 0

  GEMM_HOST_DEVICE void add(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7FFFFFFF;
    add({magnitude, magnitude >> fraction_bits, magnitude >> fraction_bits != 0 ? 1U : 0U});
  }

  GEMM_HOST_DEVICE void add(const LineTally& other) {
    largest = other.largest > largest ? other.largest : largest;
    exponents += other.exponents;
    normals += other.normals;
  }

  /// A line of zeros is exact. One that is too large or small to scale is all gaps.
  GEMM_HOST_DEVICE LineFaults faults(uint32_t k) const {
    if (!scalable()) return {0, largest == 0 ? 0 : k};
    return {normals * (largest >> fraction_bits) - exponents, k - normals};
  }

  /// What 1 stands for in the scaled line.
  GEMM_HOST_DEVICE float unit() const {
    const uint32_t bits = ((largest >> fraction_bits) - scaled_exponent) << fraction_bits;
    float value = 1;
    if (scalable()) memcpy(&value, &bits, sizeof value);
    return value;
  }

 private:
  static constexpr int fraction_bits = 23;

  /// Within this range, a sum times one unit neither overflows nor underflows.
  GEMM_HOST_DEVICE bool scalable() const {
    constexpr uint32_t bias = 127, range = 60;
    return largest >> fraction_bits >= bias - range && largest >> fraction_bits <= bias + range;
  }
};

/// One operand's units in the workspace.
struct LineUnits {
  float* first;
  int pitch;       // its number of lines, rounded up to a multiple of 4
  int64_t stride;  // from one product's to the next's
};

/// The outcome of scan_lines(). Without `faults` nothing was scanned.
struct LineScales {
  ScalingFaults* faults;
  LineUnits a, b;
  int k;
};

}  // namespace gemm
