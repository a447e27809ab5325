// The bound after an activation: wide enough for the ways in which kernels round, and no wider.
#include "oracle/activation.hpp"

#include <gtest/gtest.h>

#include <random>

#include "oracle/matrix.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {
namespace {

Activation activation(Epilogue epilogue, Types types) {
  return {epilogue, bound_for({dense_problem(types, 8, 8, 8)})};
}

TEST(Activation, ItsErrorCoversEveryInputWithinTheGivenOne) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (const EpilogueFacts& facts : all_epilogues) {
    const Activation f = activation(facts.epilogue, Types::f32);
    for (int i = 0; i < 20'000; ++i) {
      const Estimate x{12 * unit(random), std::exp(3 * unit(random) - 2)};
      const Estimate next{50 * unit(random), std::fabs(unit(random))};
      const Estimate moved =
          f({x.value + x.error * unit(random)}, {next.value + next.error * unit(random)});
      ASSERT_LE(std::fabs(moved.value - f(x, next).value), f(x, next).error)
          << facts.name << x.value;
    }
  }
}

TEST(Activation, AnErrorDiesWhereTheCurveIsFlat) {
  EXPECT_EQ(activation(Epilogue::bias_relu, Types::bf16)({-2, 1}, {}).error, 0);
  EXPECT_LT(activation(Epilogue::bias_gelu, Types::f32)({-30, 1}, {}).error, 1e-4);
}

TEST(Activation, TheQuickTanhPassesInSixteenBitsAndFailsInFp32) {
  const auto worst = [](Types types) {
    const Activation f = activation(Epilogue::bias_silu, types);
    const Element output = output_element(types);
    double most = 0;
    for (int step = -800; step <= 800; ++step) {
      const double x = step / 64.0, tanh = std::tanh(x / 2) * (1 - 0x1p-11);
      const double actual = decode(output, encode(output, static_cast<float>(x / 2 * (1 + tanh))));
      const Estimate expected = f({x, 0}, {});
      most = std::max(most, f.bound.fraction(actual, expected.value, expected.error));
    }
    return most;
  };
  EXPECT_LT(worst(Types::f16), 1);
  EXPECT_LT(worst(Types::bf16), 1);
  EXPECT_GT(worst(Types::f32), 1);
}

}  // namespace
}  // namespace gemm::oracle
