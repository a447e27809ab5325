// The passes over an operand's memory. A backend calls one for each offset, guard bands too, with
// an Alarm or a Tally for what it finds.
#pragma once

#include <cmath>
#include <cstdint>
#include <variant>

#include "oracle/activation.hpp"
#include "oracle/coding.hpp"
#include "oracle/tally.hpp"
#include "oracle/values.hpp"

namespace gemm::oracle {

/// NaN in every floating format that has one, and -1 as an integer.
ORACLE_ANYWHERE uint32_t all_ones(const Matrix& matrix) {
  return 0xffffffffU >> (32 - 8 * matrix.element_bytes);
}

template <class Pass, class Findings>
ORACLE_ANYWHERE void settle(const Pass& pass, int64_t offset, uint32_t found, uint32_t expected,
                            Findings& findings) {
  if (pass.writes) {
    pass.matrix.store(offset, expected);
  } else if (found != expected) {
    findings.add_damage(offset);
  }
}

/// An operand and what it holds before a launch.
struct Contents {
  enum class Fill { values, nan, zeros };

  Matrix matrix;
  Values values;
  Fill fill = Fill::values;
  bool rows_are_lines = true;

  ORACLE_ANYWHERE uint32_t bits(int64_t offset, const Position& position) const {
    const uint32_t nan = all_ones(matrix);
    // Around an input, NaN spoils whatever uses it. Around C, a NaN could survive a stray update.
    if (!position.is_element()) return values.operand == Role::c ? nan & 0xc5c5c5c5U : nan;
    if (fill != Fill::values) return fill == Fill::nan ? nan : 0;
    const int64_t line = rows_are_lines ? position.row : position.col;
    const float value = values.at(offset, line, rows_are_lines ? position.col : position.row);
    return encode(matrix.storage.element, values.variation.flips(line) ? -value : value);
  }

  ORACLE_ANYWHERE double value(const Position& at) const {
    const Storage& s = matrix.storage;
    return decode<double>(s.element, bits(at.batch * s.stride + at.row * s.ld + at.col, at));
  }
};

/// Writes an operand or checks that it is unchanged. One pass does both, so that both get their
/// values from the very same instructions.
struct ContentsPass : Contents {
  bool writes = true;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const uint32_t found = writes ? 0 : matrix.load(offset);
    settle(*this, offset, found, bits(offset, matrix.locate(offset)), findings);
  }
};

/// The same for an input of integers or with blocks. It is a pass of its own so that plain
/// products' passes stay short.
struct CodesPass : ContentsPass {
  Coding coding;
  int codes = 1;  // in an element

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const uint32_t found = writes ? 0 : matrix.load(offset);
    const Position at = matrix.locate(offset);
    const bool has_values = at.is_element() && fill == Fill::values;
    uint32_t expected = has_values ? 0 : all_ones(matrix);
    const int64_t line = rows_are_lines ? at.row : at.col;
    for (int i = 0; has_values && i < codes; ++i) {
      const int64_t k = (rows_are_lines ? at.col : at.row) * codes + i;
      const uint32_t code =
          coding.code(values.at(offset * codes + i, line, k),
                      coding.blocks.offset(at.batch, line, k), values.variation.flips(line));
      expected |= (codes == 1 ? code : code & 15) << 4 * i;
    }
    settle(*this, offset, found, expected, findings);
  }
};

/// The same for what comes with the inputs: scales, zero points or offsets.
struct SidePass {
  Matrix matrix;
  Role role = Role::offsets;
  bool hidden = false;  // as if there were none
  bool writes = true;
  ScaleValues scales = {};
  Coding coding = {};
  Variation variation = {};
  const int32_t* offsets = nullptr;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& findings) const {
    const bool is_shown = offset >= 0 && offset < matrix.span && !hidden;
    settle(*this, offset, writes ? 0 : matrix.load(offset),
           is_shown ? bits(offset) : all_ones(matrix), findings);
  }

 private:
  ORACLE_ANYWHERE uint32_t bits(int64_t offset) const {
    if (role == Role::offsets) return static_cast<uint32_t>(offsets[offset]);
    if (role == Role::scale_a || role == Role::scale_b)
      return same_bits<uint32_t>(scales.drawn(offset) * scales.gain);
    return encode(matrix.storage.element,
                  role == Role::zero_points
                      ? coding.zero_point(offset, variation.flips(matrix.locate(offset).row))
                      : coding.scale(offset) * coding.rescaling);
  }
};

/// Writes an input's values in 16 bits.
struct DequantizePass {
  Matrix matrix;
  Input from;
  bool rows_are_lines = true;

  template <class Findings>
  ORACLE_ANYWHERE void operator()(int64_t offset, Findings& /*findings*/) const {
    const Position at = matrix.locate(offset);
    if (!at.is_element()) return;
    const auto value = from.value<float>(at.batch, rows_are_lines ? at.row : at.col,
                                         rows_are_lines ? at.col : at.row);
    matrix.store(offset, encode(matrix.storage.element, value));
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
  Coding coding = {};

  ORACLE_ANYWHERE void operator()(int64_t index) const {
    LineUpdate update{lines.norms[index], 0, 0};
    if (const int64_t k = values.variation.k; k >= 0) {
      const int64_t batch = by_lines.quotient(index);
      const int64_t line = index - batch * lines.count;
      const int64_t offset =
          (lines.offset(batch, line, k) << lines.codes_log2) + (k & lines.codes_log2);
      const int64_t block = lines.blocks.offset(batch, line, k);
      const float scale =
          lines.scales != nullptr ? scales.drawn(lines.grid.offset(batch, line, k)) : 1;
      update.was = scale * coding.stored(values.drawn(values.key, offset, line, k), block);
      update.now = scale * coding.stored(values.at(offset, line, k), block);
      const double sum = fourth(update.norm) - fourth(update.was);
      update.norm = sqrt(sqrt(fmax(sum, 0.0) + fourth(update.now)));
    }
    updates[index] = update;
  }

 private:
  ORACLE_ANYWHERE static double fourth(double x) { return x * x * x * x; }
};

/// Judges each element of C, and checks what lies around them.
struct ResultPass : Contents {
  struct Factor {
    Variation variation;
    const LineUpdate* updates = nullptr;
  };

  Reference reference;  // without a product when A and B do not count
  Factor left, right;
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
    if (beta != 0) expected.addend = beta * decode<double>(matrix.storage.element, start);
    const double actual = decode<double>(matrix.storage.element, result);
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
    const double actual = decode<double>(matrix.storage.element, result);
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

struct AnyPass {
  std::variant<ContentsPass, CodesPass, SidePass, DequantizePass, ResultPass, EpiloguePass> pass;
};

}  // namespace gemm::oracle
