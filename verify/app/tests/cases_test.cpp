// The case lists are valid and seeded, and sampling keeps every part of every configuration.
#include "app/cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "app/combinations.hpp"
#include "app/config_sample.hpp"

namespace gemm::verify {
namespace {

Limits any(Types types) {
  return {types, [](const Problem&) { return std::nullopt; }};
}

constexpr auto lists = {reuse_cases, edge_cases,    layout_cases,  scalar_cases, accuracy_cases,
                        batch_cases, extreme_cases, config_probes, large_cases,  race_cases};

Limits valid_ones(Types types, const Features& features) {
  const auto ask = [](const Problem& p) {
    return is_valid(p) ? std::nullopt : std::optional<std::string>("no");
  };
  return {types, ask, {}, features};
}

KernelInfo with_every_feature(Types types) {
  KernelInfo kernel{"all", types};
  Declarations& declared = kernel.declared;
  declared.epilogues.clear();
  for (const EpilogueFacts& facts : all_epilogues) declared.epilogues.push_back(facts.epilogue);
  declared.scales = {all_scales.begin(), all_scales.end()};
  declared.fast_accum = declared.groups = Takes::also;
  declared.outputs = {all_outputs.begin(), all_outputs.end()};
  declared.weights = {all_weights.begin(), all_weights.end()};
  declared.weight_groups = {all_weight_groups.begin(), all_weight_groups.end()};
  return kernel;
}

// What is no product is left out, so no list may lose all its cases that way.
TEST(Cases, EveryListHasSomeForEveryCombinationOfFeatures) {
  uint64_t seed = 0;
  for (const Types types : {Types::bf16, Types::e4m3, Types::int8, Types::nvfp4}) {
    const KernelInfo kernel = with_every_feature(types);
    for (Features features : combinations_of(kernel)) {
      features.group_multiple = features.groups != 0 && features.fast_accum ? 128 : 1;
      Limits limits = valid_ones(types, features);
      std::vector<Cases> all = {feature_cases(limits, true, ++seed),
                                single_variations(limits, true), feature_probes(limits, true),
                                random_cases(limits, seed)};
      for (const auto list : lists) {
        if (list != batch_cases || features.groups == 0) all.push_back(list(limits));
      }
      for (const Cases& cases : all) {
        const Cases taken = as_taken(kernel.declared, limits, cases);
        ASSERT_GE(taken.size(), 2U) << to_string(limits.posed(cases.front().problem));
        for (const Case& item : taken) {
          ASSERT_NO_THROW(validate(item.problem));
          ASSERT_TRUE(allows_scalars(item.problem, item.alpha, item.beta));
        }
      }
    }
  }
}

TEST(Cases, FewCombinationsOfFormatsHaveEveryPairOfFeatures) {
  const std::vector<Features> all = combinations_of(with_every_feature(Types::bf16));
  EXPECT_LT(all.size(), 70U);
  const auto has = [&](const auto& holds) { return std::any_of(all.begin(), all.end(), holds); };
  for (const Weights weights : all_weights) {
    for (const OutputType out :
         {OutputType::own, OutputType::f32, OutputType::f16, OutputType::e4m3})
      EXPECT_TRUE(has([&](const Features& f) { return f.weights == weights && f.out == out; }));
    for (const Epilogue epilogue : {Epilogue::none, Epilogue::bias, Epilogue::swiglu})
      EXPECT_TRUE(
          has([&](const Features& f) { return f.weights == weights && f.epilogue == epilogue; }));
    EXPECT_TRUE(has([&](const Features& f) { return f.weights == weights && f.groups != 0; }));
  }
  for (const int64_t group : all_weight_groups)
    EXPECT_TRUE(has(
        [&](const Features& f) { return f.weights == Weights::uint4 && f.weight_group == group; }));
}

TEST(Cases, EveryDeclaredFeatureMeetsEveryOther) {
  KernelInfo kernel{"mine", Types::e4m3};
  Declarations& declared = kernel.declared;
  declared.epilogues = {Epilogue::none, Epilogue::bias};
  declared.scales = {Scales::row, Scales::block};
  declared.fast_accum = declared.groups = Takes::also;
  const std::vector<Features> all = combinations_of(kernel);
  // Block scales leave no fast accumulation, and groups take no bias.
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 3U * 3U);
  EXPECT_EQ(std::count(all.begin(), all.end(), Features{Epilogue::bias, Scales::row, true, 0}), 1);
}

TEST(Cases, AKernelOfOneLayoutStillMeetsEveryKindOfValuesAndGroups) {
  const auto only_dense_nt = [](const Problem& p) -> std::optional<std::string> {
    const bool fits = transposes_of(p) == "nt" && !p.column_major && p.lda == p.k && p.k % 128 == 0;
    return fits ? std::nullopt : std::optional("no");
  };
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Limits limits(Types::e4m3, only_dense_nt, {}, {Epilogue::none, Scales::row, false, 5});
    std::set<oracle::Distribution> values;
    std::set<Routing> routings;
    for (const Cases& cases :
         {feature_cases(limits, false, seed), single_variations(limits, false)}) {
      for (const Case& item : cases) {
        if (!limits.takes_posed(item.problem)) continue;
        values.insert(item.distribution);
        routings.insert(item.routing);
      }
    }
    EXPECT_EQ(values.size(), 5U);
    EXPECT_EQ(routings, (std::set{Routing::even, Routing::uneven, Routing::skewed, Routing::gaps,
                                  Routing::single}));
  }
}

TEST(Cases, EveryListHasSomeForAKernelOfLargeMultiplesAndOneLayout) {
  Limits limits(Types::bf16, [](const Problem& p) -> std::optional<std::string> {
    const bool fits = (p.m | p.n | p.k) % 2048 == 0 && transposes_of(p) == "tt";
    return fits ? std::nullopt : std::optional("no");
  });
  for (const auto list : lists) {
    const Cases cases = list(limits);
    EXPECT_TRUE(std::any_of(cases.begin(), cases.end(),
                            [&](const Case& item) { return limits.takes(item.problem); }));
  }
}

TEST(Cases, RandomOnesFollowTheSeed) {
  Limits limits = any(Types::e4m3);
  EXPECT_TRUE(random_cases(limits, 3) == random_cases(limits, 3));
  EXPECT_FALSE(random_cases(limits, 3) == random_cases(limits, 4));
  for (uint64_t seed = 0; seed < 50; ++seed) {
    for (const Case& item : random_cases(limits, seed)) EXPECT_NO_THROW(validate(item.problem));
  }
}

TEST(Cases, EachOperandPassesTwoToThe31) {
  Limits limits = any(Types::f32);
  for (const auto operand : {&Problem::a, &Problem::b, &Problem::c}) {
    const Cases cases = huge_cases(limits, operand, int64_t{1} << 31);
    EXPECT_GT((cases.at(0).problem.*operand)().span(), int64_t{1} << 31);
  }
}

TEST(Cases, EveryTypesMeetsNaNAndAllButQuantizedOnesInfinity) {
  for (const Types types : all_types) {
    Limits limits = any(types);
    std::set<oracle::Distribution> kinds;
    for (const Case& item : extreme_cases(limits)) kinds.insert(item.distribution);
    EXPECT_EQ(kinds.count(oracle::Distribution::nan_lines), 1U);
    EXPECT_EQ(kinds.count(oracle::Distribution::non_finite), is_quantized(types) ? 0U : 1U);
  }
}

TEST(ConfigSample, HoldsEveryPartOfEveryKernel) {
  std::vector<std::string> configs = {"rare:64x64_s1"};
  for (int tile = 0; tile < 10; ++tile) {
    for (int split = 0; split < 30; ++split) {
      configs.push_back("common:t" + std::to_string(tile) + "_s" + std::to_string(split));
    }
  }
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::set<std::string> tiles;
    const std::vector<std::string> sample = sample_configs(configs, 8, 128, seed);
    for (const std::string& config : sample) tiles.insert(config.substr(0, config.find('_')));
    EXPECT_EQ(tiles.size(), 11U);
    EXPECT_LE(sample.size(), 41U);
  }
  EXPECT_EQ(sample_configs(configs, 4, 4, 1).size(), 4U);
  EXPECT_EQ(sample_configs(configs, 400, 400, 1), configs);
}

}  // namespace
}  // namespace gemm::verify
