// Seeded values. Each is a function of its place alone, so checks regenerate them and keep no copy.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "gemm/operand_list.hpp"
#include "oracle/distribution.hpp"
#include "oracle/matrix.hpp"

namespace gemm::oracle {

/// SplitMix64's output function.
ORACLE_ANYWHERE uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// The variates that one 64-bit hash yields.
struct Draw {
  uint64_t bits;

  /// In (0, 1), from 23 bits.
  ORACLE_ANYWHERE float uniform(int shift = 0) const {
    return static_cast<float>(((bits >> shift) & 0x7fffff) * 2 + 1) * 0x1p-24F;
  }
  ORACLE_ANYWHERE float sign() const { return bits >> 63 ? -1.0F : 1.0F; }
  ORACLE_ANYWHERE float normal() const {
    const float angle = 6.2831853F * (uniform(23) - 0.5F);
#ifdef __CUDA_ARCH__  // Every launch gets new values, so these are the quick functions.
    const float square = fmaxf(-2 * __logf(uniform()), FLT_MIN);
    return square * rsqrtf(square) * __cosf(angle);
#else
    return sqrtf(-2 * logf(uniform())) * cosf(angle);
#endif
  }
  ORACLE_ANYWHERE float integer() const {
    return static_cast<float>(static_cast<uint32_t>(bits) % 5) - 2;
  }
  ORACLE_ANYWHERE bool one_in(int64_t count) const {
    return mix(bits) % static_cast<uint64_t>(count) == 0;
  }
};

/// An input's scales. They span three orders of magnitude, and are no powers of two; but beside
/// whole numbers they are 1 or 2, which keeps every sum exact.
struct ScaleValues {
  uint64_t key = 0;
  bool whole = false;
  float gain = 1;  // on all of them, which makes them new while the product stays known
  float unit = 1;  // of those that are not whole, which makes up for large codes

  /// Without the gain.
  ORACLE_ANYWHERE float drawn(int64_t offset) const {
    const Draw draw{mix(key + static_cast<uint64_t>(offset))};
    if (whole) return draw.sign() > 0 ? 2 : 1;
    return (1 + draw.uniform()) * static_cast<float>(1U << (draw.bits >> 32) % 10) * 0x1p-8F * unit;
  }
};

/// A cheap way to make an input new while its product stays known: some lines change sign, and
/// every line gets another value at one k. That flips elements of the product, and adds one term to
/// each.
struct Variation {
  uint64_t signs = 0;     // keys the lines that change sign; 0 for none
  int64_t k = -1;         // the same in A and B; -1 for none
  uint64_t key = 0;       // of the values there
  int64_t odd_line = -1;  // has yet another value there

  ORACLE_ANYWHERE bool flips(int64_t line) const {
    uint32_t hash = (static_cast<uint32_t>(line) + static_cast<uint32_t>(signs)) * 0x9e3779b1U;
    hash = (hash ^ (hash >> 15)) * static_cast<uint32_t>(signs >> 32);
    return hash >> 31 != 0;
  }
};

/// Of `full_range`. Half of an input's lines are scaled by 2^top, and the others by up to 2^span
/// less. Values past `largest` saturate, as those of a quantized line do.
struct Magnitudes {
  int top = 0, span = 1;
  float largest = FLT_MAX;
};

struct Values {
  Distribution distribution = Distribution::normal;
  Role operand = Role::a;  // D and the bias are drawn as C is
  uint64_t key = 0;
  int64_t length = 0;    // of a line
  int64_t thinning = 1;  // of whole numbers: all but one in this many are 0
  Variation variation = {};
  Magnitudes magnitudes = {};

  /// The element at `offset`, which is the kth of its line, before any change of sign.
  ORACLE_ANYWHERE float at(int64_t offset, int64_t line, int64_t k) const {
    const float value = drawn(k == variation.k ? variation.key : key, offset, line, k);
    if (k != variation.k || line != variation.odd_line) return value;
    return value > 0 ? -2.0F : 2.0F;
  }

  ORACLE_ANYWHERE float drawn(uint64_t from, int64_t offset, int64_t line, int64_t k) const {
    const Draw draw{mix(from + static_cast<uint64_t>(offset))};
    if (distribution == Distribution::integers) {
      return thinning == 1 || draw.one_in(thinning) ? draw.integer() : 0;
    }
    if (distribution == Distribution::positive) return draw.uniform();
    if (distribution == Distribution::normal || operand == Role::c) return draw.normal();
    return extreme(draw, line, k);
  }

 private:
  ORACLE_ANYWHERE float extreme(Draw draw, int64_t line, int64_t k) const {
    const bool is_a = operand == Role::a;
    switch (distribution) {
      case Distribution::near_identity:
        if (!is_a) return draw.integer();
        return line == k ? 1 + 0x1p-12F : 0;
      case Distribution::nan_lines:
        return Draw{key - 1 - static_cast<uint64_t>(line)}.one_in(4) ? NAN : draw.normal();
      case Distribution::full_range: {
        const Draw of_line{mix(key - 1 - static_cast<uint64_t>(line))};
        const auto less =
            line == 0 || of_line.sign() > 0
                ? 0
                : static_cast<int>(static_cast<uint16_t>(of_line.bits)) % magnitudes.span;
        const int outlier = mix(draw.bits) % 64 == 0 ? 4 : 0;
        const float value =
            draw.normal() * exp2f(static_cast<float>(magnitudes.top - less + outlier));
        return fminf(fmaxf(value, -magnitudes.largest), magnitudes.largest);
      }
      case Distribution::wide_range:
        return draw.sign() * exp2f(99.657843F * (draw.uniform() - 0.5F));  // log2(1e30)
      case Distribution::subnormal:
        return draw.normal() * (is_a ? 0x1p-130F : 0x1p60F);
      case Distribution::huge:
        if (!is_a) return draw.normal() * 0x1p-20F;
        return draw.sign() * FLT_MAX * (draw.one_in(16) ? 1 : draw.uniform());
      default:  // Rare enough that about 60% of C stays finite.
        if (!draw.one_in(4 * length)) return draw.normal();
        return draw.uniform() < 0.25F ? NAN : draw.sign() * INFINITY;
    }
  }
};

}  // namespace gemm::oracle
