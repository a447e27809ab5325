// The scan's verdict, against three FP16 products whose sums are exact.
#include "device/line_scales.hpp"

#include <cuda_fp16.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <string>

#include "device/tests/split_inputs.hpp"

namespace gemm {
namespace {

constexpr int lines = 12, depth = 256;

struct Split {
  explicit Split(const std::vector<float>& operand) : values(operand) {
    for (int line = 0; line < lines; ++line) {
      LineTally tally{};
      for (int k = 0; k < depth; ++k) {
        uint32_t bits = 0;
        memcpy(&bits, &values[line * depth + k], sizeof bits);
        tally.add(bits);
      }
      const LineFaults own = tally.faults(depth);
      faults = {std::max(faults.deficit, own.deficit), std::max(faults.gaps, own.gaps)};
      for (int k = 0; k < depth; ++k) {
        const float scaled = values[line * depth + k] / tally.unit();
        const float rounded = __half(scaled);
        const float rest = __half((scaled - rounded) * low_part_factor);
        high.push_back(double{rounded} * tally.unit());
        low.push_back(double{rest} * tally.unit() / low_part_factor);
      }
    }
  }

  std::vector<float> values;
  std::vector<double> high, low;
  LineFaults faults{};
};

bool suffices(const Split& a, const Split& b) {
  return ScalingFaults{a.faults, b.faults}.fp16_suffices(depth);
}

/// In units of FP32's roundoff, relative to |A| |B|.
double worst_error(const Split& a, const Split& b) {
  double worst = 0;
  for (int i = 0; i < lines * lines; ++i) {
    double error = 0, magnitude = 0;
    for (int k = 0, x = i / lines * depth, y = i % lines * depth; k < depth; ++k, ++x, ++y) {
      const double exact = double{a.values[x]} * b.values[y];
      error += a.high[x] * b.high[y] + a.low[x] * b.high[y] + a.high[x] * b.low[y] - exact;
      magnitude += std::fabs(exact);
    }
    if (error != 0) worst = std::max(worst, std::fabs(error) / magnitude * 0x1p24);
  }
  return worst;
}

/// Two roundings of 2^-23, a product of 2^-22 that is left out, and the verdict's own allowance.
constexpr double allowed_error = 2 + 2 + 4 + 1;

TEST(LineScales, Fp16IsChosenOnlyWhereItIsAccurate) {
  for (const testing::SplitInputs& inputs : testing::split_inputs()) {
    SCOPED_TRACE(inputs.name);
    const Split a(testing::lines_of(inputs.a, lines, depth, 1));
    const Split b(testing::lines_of(inputs.b, lines, depth, 2));
    EXPECT_EQ(suffices(a, b), inputs.fp16_suffices);
    const std::string name = inputs.name;
    if (inputs.fp16_suffices) {
      EXPECT_LE(worst_error(a, b), allowed_error);
    } else if (name.find("huge") != std::string::npos || name == "wide_diagonal") {
      EXPECT_GT(worst_error(a, b), 100 * allowed_error);
    }
  }
}

TEST(LineScales, WhateverItAcceptsOfRandomGradesAndGapsIsAccurate) {
  std::mt19937 random(9);
  int accepted = 0;
  for (unsigned round = 0; round < 200; ++round) {
    const int binades = 1 + static_cast<int>(random() % 60);
    const unsigned rarity = 1U << random() % 8, zeros = random() % 8;
    std::vector<int> grade(depth);
    for (int& g : grade) g = random() % rarity == 0 ? static_cast<int>(random() % binades) : 0;
    const auto element = [&](int sign) {
      return [&, sign](float x, int, int k) {
        return random() % 16 < zeros ? 0 : std::ldexp(x, sign * grade[k]);
      };
    };
    const Split a(testing::lines_of(element(1), lines, depth, round));
    const Split b(testing::lines_of(element(-1), lines, depth, ~round));
    if (!suffices(a, b)) continue;
    ++accepted;
    EXPECT_LE(worst_error(a, b), allowed_error) << "round " << round;
  }
  EXPECT_GT(accepted, 10);
  EXPECT_LT(accepted, 190);
}

TEST(LineScales, InfinitiesNanAndLinesOfSubnormalsTakeSixProducts) {
  using Limits = std::numeric_limits<float>;
  const std::vector<float> ones(size_t{lines} * depth, 1);
  for (const float odd : {Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()}) {
    std::vector<float> values = ones;
    std::fill_n(values.begin(), odd < 1 ? depth : 1, odd);
    EXPECT_FALSE(suffices(Split(values), Split(ones))) << odd;
    EXPECT_FALSE(suffices(Split(ones), Split(values))) << odd;
  }
}

}  // namespace
}  // namespace gemm
