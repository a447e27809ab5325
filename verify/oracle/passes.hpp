// The two passes over an operand's memory. A backend calls one for each offset, guard bands too.
#pragma once

#include <cmath>
#include <cstdint>

#include "oracle/bound.hpp"
#include "oracle/formats.hpp"
#include "oracle/tally.hpp"
#include "oracle/values.hpp"

namespace gemm::oracle {

/// An operand and what it holds before a launch.
struct Contents {
  Matrix matrix;
  Values values;

  ORACLE_ANYWHERE uint32_t bits(int64_t offset, const Position& position) const {
    const uint32_t nan = 0xffffffffU >> (32 - 8 * matrix.element_bytes);  // in every format
    if (position.is_element()) {
      return values.unread ? nan : encode(matrix.storage.element, values.at(offset, position));
    }
    // Around an input, NaN spoils whatever uses it. Around C, a NaN could survive a stray update.
    return values.operand == Operand::c ? nan & 0xc5c5c5c5U : nan;
  }

  ORACLE_ANYWHERE void expect(int64_t offset, uint32_t expected, Tally& tally) const {
    if (matrix.load(offset) == expected) return;
    ++tally.damaged;
    tally.damage.add(offset);
  }
};

/// Writes an operand or checks that it is unchanged. One pass does both, so that both get their
/// values from the very same instructions.
struct ContentsPass : Contents {
  enum class Mode { write, check, check_surroundings };
  Mode mode = Mode::write;

  ORACLE_ANYWHERE void operator()(int64_t offset, Tally& tally) const {
    const Position position = matrix.locate(offset);
    if (mode == Mode::check_surroundings && position.is_element()) return;
    const uint32_t expected = bits(offset, position);
    if (mode == Mode::write) {
      matrix.store(offset, expected);
    } else {
      expect(offset, expected, tally);
    }
  }
};

/// Judges each element of C, and checks what lies around them.
struct ResultPass : Contents {
  Reference reference;  // without a product when A and B do not count
  Bound bound;
  double alpha = 1, beta = 0;

  ORACLE_ANYWHERE void operator()(int64_t offset, Tally& tally) const {
    const Position position = matrix.locate(offset);
    const uint32_t start = bits(offset, position);
    if (!position.is_element()) return expect(offset, start, tally);

    const uint32_t result = matrix.load(offset);
    const double actual = decode(matrix.storage.element, result);
    const Expectation expected = expectation(position, start);
    const double fraction = bound.fraction(actual, expected);
    tally.checksum += mix(mix(static_cast<uint64_t>(offset)) + result);
    if (std::isfinite(expected.value())) {
      tally.squared_error += (actual - expected.value()) * (actual - expected.value());
      tally.squared_value += expected.value() * expected.value();
    }
    if (tally.worst.yields_to(fraction, offset)) {
      tally.worst = {fraction, offset, actual, expected.value(), bound.allowed(expected)};
    }
    if (fraction <= 1) return;
    ++tally.wrong;
    tally.unwritten += result == start;
    tally.batches.add(position.batch);
    tally.rows.add(position.row);
    tally.cols.add(position.col);
  }

 private:
  ORACLE_ANYWHERE Expectation expectation(const Position& at, uint32_t start) const {
    Expectation result;
    if (beta != 0) result.addend = beta * decode(matrix.storage.element, start);
    if (reference.product == nullptr) return result;
    result.product = alpha * reference.at(at.batch, at.row, at.col);
    const double row_norm = reference.a.norms[at.batch * reference.a.count + at.row];
    const double col_norm = reference.b.norms[at.batch * reference.b.count + at.col];
    result.spread = fabs(alpha) * row_norm * col_norm;
    result.inputs = fabs(alpha) * (row_norm + col_norm);
    return result;
  }
};

}  // namespace gemm::oracle
