// Which problems are found for kernels that only say yes or no.
#include "subject/limits.hpp"

#include <gtest/gtest.h>

#include <random>

namespace gemm::subject {
namespace {

using Condition = std::function<bool(const Problem&)>;

Limits only_if(const Condition& takes, const std::string& reason = "no",
               std::vector<Problem> known = {}) {
  return {Types::f32,
          [=](const Problem& p) { return takes(p) ? std::nullopt : std::optional(reason); },
          std::move(known)};
}

std::string nearest(Limits limits, int64_t m, int64_t n, int64_t k) {
  const std::optional<Problem> found = limits.nearest(dense_problem(Types::f32, m, n, k));
  return found ? to_string(*found).substr(4) : "none";
}

TEST(Limits, RoundUpToAnyMultiplesThatTheReasonNames) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    const auto step = [&] { return static_cast<int64_t>(1 + random() % 300); };
    const int64_t m = step(), n = step(), k = step();
    Limits limits =
        only_if([=](const Problem& p) { return p.m % m + p.n % n + p.k % k == 0; },
                std::to_string(m) + ", " + std::to_string(n) + " and " + std::to_string(k));
    const Problem found = limits.nearest(dense_problem(Types::f32, 1001, 3001, 2001)).value();
    EXPECT_EQ(found.m, (1001 + m - 1) / m * m);
    EXPECT_EQ(found.n, (3001 + n - 1) / n * n);
    EXPECT_EQ(found.k, (2001 + k - 1) / k * k);
  }
}

TEST(Limits, TakeTheNearestNumberOfGroups) {
  const auto settled = [](int64_t wanted, const Condition& takes, const std::string& reason = "no",
                          std::vector<Problem> known = {}) {
    const auto ask = [=](const Problem& p) {
      return takes(p) ? std::nullopt : std::optional(reason);
    };
    Limits limits(Types::f32, ask, std::move(known), {Epilogue::none, Scales::none, false, wanted});
    return limits.takes_anything() ? limits.features().groups : 0;
  };
  const auto only = [](int64_t count) {
    return [=](const Problem& p) { return p.groups == count; };
  };
  EXPECT_EQ(settled(67, [](const Problem& p) { return p.m % 128 == 0; }), 67);
  EXPECT_EQ(settled(5, [](const Problem& p) { return p.groups % 8 + p.m % 128 == 0; }), 8);
  EXPECT_EQ(settled(523, [](const Problem& p) { return p.groups <= 256; }), 256);
  EXPECT_EQ(settled(8, only(4)), 4);
  EXPECT_EQ(settled(8, only(257), "it has 257 experts"), 257);
  EXPECT_EQ(settled(8, only(257)), 0);
  // Sizes that only a thorough search finds leave the number as it was.
  EXPECT_EQ(settled(5, [](const Problem& p) { return p.n == 14336 && p.k == 256; }), 5);
  const Problem given = with_groups(dense_problem(Types::f32, 64, 2880, 2880), 36);
  const auto like_given = [](const Problem& p) { return p.groups == 36 && p.n == 2880; };
  EXPECT_EQ(settled(8, like_given, "no", {given}), 36);
}

TEST(Limits, KeepDifferentSizesApart) {
  const Condition large = [](const Problem& p) { return (p.m | p.n | p.k) % 2048 == 0; };
  EXPECT_EQ(nearest(only_if(large), 127, 129, 65), "nn/4096x6144x2048");
  EXPECT_EQ(nearest(only_if(large), 9, 9, 9), "nn/2048x2048x2048");
}

TEST(Limits, FindFixedSizesWithoutAHint) {
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return p.n == 14336; }), 3, 4, 5),
            "nn/3x14336x5");
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return p.k == 11008; }), 3, 4, 5),
            "nn/3x4x11008");
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return p.n == 14336 && p.k == 5120; }), 3, 4, 5),
            "nn/3x14336x5120");
}

TEST(Limits, RespectLargestSizesSquaresAndTransposes) {
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return p.m <= 16; }), 4096, 8, 9), "nn/16x8x9");
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return p.m == p.n && p.n == p.k; }), 30, 40, 50),
            "nn/40x40x40");
  EXPECT_EQ(nearest(only_if([](const Problem& p) { return transposes_of(p) == "tn"; }), 3, 4, 5),
            "tn/3x4x5");
}

TEST(Limits, NeedToBeToldOfASizeThatNothingSuggests) {
  const Condition odd = [](const Problem& p) { return p.n == 50257; };
  EXPECT_EQ(nearest(only_if(odd), 3, 4, 5), "none");
  EXPECT_EQ(nearest(only_if(odd, "no", {dense_problem(Types::f32, 8, 50257, 8)}), 3, 4, 5),
            "nn/3x50257x5");
}

}  // namespace
}  // namespace gemm::subject
