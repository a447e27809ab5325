// FP32 operands on which three FP16 products are accurate, and others on which they are not.
#pragma once

#include <cmath>
#include <functional>
#include <ostream>
#include <random>
#include <vector>

namespace gemm::testing {

struct SplitInputs {
  /// An element of a row of A or a column of B, from a normal value.
  using Element = std::function<float(float normal, int line, int k)>;

  const char* name;
  bool fp16_suffices;
  Element a, b;
};

inline void PrintTo(const SplitInputs& inputs, std::ostream* out) { *out << inputs.name; }

inline std::vector<SplitInputs> split_inputs() {
  const auto as_is = [](float x, int, int) { return x; };
  const auto positive = [](float x, int, int) { return std::fabs(x); };
  const auto relu = [](float x, int, int) { return std::fmax(x, 0.0F); };
  const auto graded_lines = [](float x, int line, int) { return std::ldexp(x, line % 81 - 40); };
  const auto zero_lines = [](float x, int line, int) { return line % 3 == 0 ? 0 : x; };
  const auto graded = [](int sign, int binades) {
    return [=](float x, int, int k) { return std::ldexp(x, sign * (k % binades - binades / 2)); };
  };
  const auto one_column = [](float factor) {
    return [=](float x, int, int k) { return k == 5 ? x * factor : x; };
  };
  const auto selects = [](float, int line, int k) { return k == line % 64 ? 1.0F : 0.0F; };
  const auto one_line = [](float x, int line, int k) {
    return line == 7 && k == 5 ? std::ldexp(x, 45) : x;
  };
  const auto tiny = [](float x, int, int) { return std::ldexp(x, -80); };
  return {{"normal", true, as_is, as_is},
          {"positive", true, positive, positive},
          {"relu", true, relu, as_is},
          {"graded_lines", true, graded_lines, graded_lines},
          {"zero_lines", true, zero_lines, zero_lines},
          {"mild_diagonal", true, graded(1, 12), graded(-1, 12)},
          {"wide_diagonal", false, graded(1, 80), graded(-1, 80)},
          {"large_column_meets_zeros", true, one_column(0x1p10F), one_column(0)},
          {"huge_column_meets_zeros", false, one_column(0x1p45F), one_column(0)},
          {"one_huge_element_meets_zeros", false, one_column(0), one_line},
          {"selection", false, as_is, selects},
          {"tiny", false, tiny, as_is}};
}

/// Each line's elements lie together.
inline std::vector<float> lines_of(const SplitInputs::Element& element, int lines, int depth,
                                   unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values;
  values.reserve(static_cast<size_t>(lines) * depth);
  for (int line = 0; line < lines; ++line) {
    for (int k = 0; k < depth; ++k) values.push_back(element(normal(random), line, k));
  }
  return values;
}

}  // namespace gemm::testing
