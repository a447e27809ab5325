// Seeded values. Each is a function of its place alone, so checks regenerate them and keep no copy.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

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
    return sqrtf(-2 * logf(uniform())) * cosf(6.2831853F * uniform(23));
  }
  ORACLE_ANYWHERE float integer() const {
    return static_cast<float>(static_cast<uint32_t>(bits) % 5) - 2;
  }
  ORACLE_ANYWHERE bool one_in(int64_t count) const {
    return mix(bits) % static_cast<uint64_t>(count) == 0;
  }
};

enum class Operand { a, b, c };

struct Values {
  Distribution distribution = Distribution::normal;
  Operand operand = Operand::a;
  uint64_t key = 0;
  int64_t k = 0;
  bool unread = false;  // BLAS forbids reading this operand, so it holds NaN

  ORACLE_ANYWHERE float at(int64_t offset, const Position& position) const {
    const Draw draw{mix(key + static_cast<uint64_t>(offset))};
    if (distribution == Distribution::integers) return draw.integer();
    if (distribution == Distribution::positive) return draw.uniform();
    if (distribution == Distribution::normal || operand == Operand::c) return draw.normal();
    return extreme(draw, position);
  }

 private:
  ORACLE_ANYWHERE float extreme(Draw draw, const Position& position) const {
    const bool is_a = operand == Operand::a;
    switch (distribution) {
      case Distribution::near_identity:
        if (!is_a) return draw.integer();
        return position.row == position.col ? 1 + 0x1p-12F : 0;
      case Distribution::wide_range:
        return draw.sign() * exp2f(99.657843F * (draw.uniform() - 0.5F));  // log2(1e30)
      case Distribution::subnormal:
        return draw.normal() * (is_a ? 0x1p-130F : 0x1p60F);
      case Distribution::huge:
        if (!is_a) return draw.normal() * 0x1p-20F;
        return draw.sign() * FLT_MAX * (draw.one_in(16) ? 1 : draw.uniform());
      default:  // Rare enough that about 60% of C stays finite.
        if (!draw.one_in(4 * k)) return draw.normal();
        return draw.uniform() < 0.25F ? NAN : draw.sign() * INFINITY;
    }
  }
};

}  // namespace gemm::oracle
