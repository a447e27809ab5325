// The passes over an operand's memory. A backend calls one for each offset, guard bands too, with
// an Alarm or a Tally for what it finds.
#pragma once

#include <cmath>
#include <cstdint>

#include "oracle/activation.hpp"
#include "oracle/formats.hpp"
#include "oracle/tally.hpp"
#include "oracle/values.hpp"

namespace gemm::oracle {

/// An operand and what it holds before a launch.
struct Contents {
  enum class Fill { values, nan, zeros };

  Matrix matrix;
  Values values;
  Fill fill = Fill::values;
  bool rows_are_lines = true;

  ORACLE_ANYWHERE uint32_t bits(int64_t offset, const Position& position) const {
    const uint32_t nan = 0xffffffffU >> (32 - 8 * matrix.element_bytes);  // in every format
    // Around an input, NaN spoils whatever uses it. Around C, a NaN could survive a stray update.
    if (!position.is_element()) return values.operand == Operand::c ? nan & 0xc5c5c5c5U : nan;
    if (fill != Fill::values) return fill == Fill::nan ? nan : 0;
    const int64_t line = rows_are_lines ? position.row : position.col;
    const float value = values.at(offset, line, rows_are_lines ? position.col : position.row);
    return encode(matrix.storage.element, values.variation.flips(line) ? -value : value);
  }

  ORACLE_ANYWHERE double value(const Position& at) const {
    const Storage& s = matrix.storage;
    return decode(s.element, bits(at.batch * s.stride + at.row * s.ld + at.col, at));
  }
};

/// Writes an operand or checks that it is unchanged. One pass does both, so that both get their
/// values from the very same instructions.
struct ContentsPass : Contents {
  bool writes = true;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const uint32_t found = writes ? 0 : matrix.load(offset);
    const uint32_t expected = bits(offset, matrix.locate(offset));
    if (writes) {
      matrix.store(offset, expected);
    } else if (found != expected) {
      findings.add_damage(offset);
    }
  }
};

/// The same for scales or offsets. Around them lie NaN, or as integers -1.
struct WordsPass {
  Matrix matrix;  // of one row
  ScaleValues scales;
  const int32_t* offsets = nullptr;  // if not null, in place of the scales
  bool hidden = false;               // as if there were none
  bool writes = true;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    uint32_t expected = UINT32_MAX;
    if (offset >= 0 && offset < matrix.span && !hidden) {
      expected = offsets != nullptr ? static_cast<uint32_t>(offsets[offset])
                                    : same_bits<uint32_t>(scales.drawn(offset) * scales.gain);
    }
    if (writes) {
      matrix.store(offset, expected);
    } else if (matrix.load(offset) != expected) {
      findings.add_damage(offset);
    }
  }
};

/// Works out what an input's variation does to each of its lines. It is called for each line.
struct UpdatePass {
  Values values;
  Lines lines;
  int64_t count = 0;  // of lines, in the whole batch
  Divisor by_lines;
  LineUpdate* updates = nullptr;
  ScaleValues scales = {};

  ORACLE_ANYWHERE void operator()(int64_t index) const {
    LineUpdate update{lines.norms[index], 0, 0};
    if (const int64_t k = values.variation.k; k >= 0) {
      const int64_t batch = by_lines.quotient(index);
      const int64_t line = index - batch * lines.count;
      const int64_t offset = lines.offset(batch, line, k);
      const float scale =
          lines.scales != nullptr ? scales.drawn(lines.grid.offset(batch, line, k)) : 1;
      update.was = scale * stored(values.drawn(values.key, offset, line, k));
      update.now = scale * stored(values.at(offset, line, k));
      const double sum = fourth(update.norm) - fourth(update.was);
      update.norm = sqrt(sqrt(fmax(sum, 0.0) + fourth(update.now)));
    }
    updates[index] = update;
  }

 private:
  ORACLE_ANYWHERE static double fourth(double x) { return x * x * x * x; }
  ORACLE_ANYWHERE float stored(float value) const {
    return decode(lines.matrix.storage.element, encode(lines.matrix.storage.element, value));
  }
};

/// Judges each element of C, and checks what lies around them.
struct ResultPass : Contents {
  struct Input {
    Variation variation;
    const LineUpdate* updates = nullptr;
  };

  Reference reference;  // without a product when A and B do not count
  Input left, right;
  Bound bound;
  double alpha = 1, beta = 0;  // alpha has the gains of the scales in it

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const uint32_t result = matrix.load(offset);
    const Position position = matrix.locate(offset);
    Expectation expected = position.is_element() ? product_at(position) : Expectation{};
    const uint32_t start = bits(offset, position);
    if (!position.is_element()) {
      if (result != start) findings.add_damage(offset);
      return;
    }
    if (beta != 0) expected.addend = beta * decode(matrix.storage.element, start);
    const double actual = decode(matrix.storage.element, result);
    findings.add({offset, position, result, start, actual, expected.value(),
                  bound.allowed(expected), bound.fraction(actual, expected)});
  }

 protected:
  ORACLE_ANYWHERE Expectation product_at(const Position& at) const {
    Expectation result;
    if (reference.product == nullptr) return result;
    const int64_t of_a = reference.b.owners != nullptr ? reference.b.owners[at.col] : at.batch;
    const int64_t of_b = reference.a.owners != nullptr ? reference.a.owners[at.row] : at.batch;
    const LineUpdate row = left.updates[of_a * reference.a.count + at.row];
    const LineUpdate col = right.updates[of_b * reference.b.count + at.col];
    const double sum = reference.at(at.batch, at.row, at.col) - double{row.was} * col.was +
                       double{row.now} * col.now;
    const bool flipped = left.variation.flips(at.row) != right.variation.flips(at.col);
    result.product = alpha * (flipped ? -sum : sum);
    result.spread = fabs(alpha) * row.norm * col.norm;
    result.inputs = fabs(alpha) * (row.norm + col.norm);
    return result;
  }
};

/// The same for D. It is a pass of its own so that plain products' checks stay short.
struct EpiloguePass : ResultPass {
  Contents c, bias;  // as they were before the launch
  Epilogue epilogue = Epilogue::none;
  bool gated = false, on_rows = false;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const uint32_t result = matrix.load(offset);
    const Position position = matrix.locate(offset);
    const uint32_t start = bits(offset, position);
    if (!position.is_element()) {
      if (result != start) findings.add_damage(offset);
      return;
    }
    Estimate expected =
        Activation{epilogue, bound}(input(position, 0), gated ? input(position, 1) : Estimate{});
    const double actual = decode(matrix.storage.element, result);
    // Libraries disagree on relu(NaN), which is 0 by fmax.
    if (epilogue == Epilogue::bias_relu && std::isnan(expected.value) && actual == 0) expected = {};
    findings.add({offset, position, result, start, actual, expected.value, expected.error,
                  bound.fraction(actual, expected.value, expected.error)});
  }

 private:
  /// What the activation gets for this element of D; `which` of the two, if it is gated.
  ORACLE_ANYWHERE Estimate input(Position at, int which) const {
    if (gated && on_rows) at.row = 2 * at.row + which;
    if (gated && !on_rows) at.col = 2 * at.col + which;
    const double of_c = beta != 0 ? beta * c.value(at) : 0;
    const double of_bias = bias.matrix.span > 0 ? bias.value({0, 0, on_rows ? at.row : at.col}) : 0;
    Expectation terms = product_at(at);
    terms.addend = fabs(of_c) + fabs(of_bias);
    return {terms.product + of_c + of_bias, bound.allowed(terms)};
  }
};

}  // namespace gemm::oracle
