// The case lists are valid and seeded, and sampling keeps every part of every configuration.
#include "app/cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "app/config_sample.hpp"

namespace gemm::verify {
namespace {

TEST(Cases, AreValidForEveryTypes) {
  for (const Types types : all_types) {
    for (const auto list : {edge_cases, layout_cases, scalar_cases, accuracy_cases, batch_cases,
                            large_cases, huge_output_cases, config_probes, race_cases}) {
      for (const Case& item : list(types)) EXPECT_NO_THROW(validate(item.problem));
    }
  }
}

TEST(Cases, RandomOnesFollowTheSeed) {
  EXPECT_TRUE(random_cases(Types::bf16, 3) == random_cases(Types::bf16, 3));
  EXPECT_FALSE(random_cases(Types::bf16, 3) == random_cases(Types::bf16, 4));
  for (uint64_t seed = 0; seed < 50; ++seed) {
    for (const Case& item : random_cases(Types::e4m3, seed))
      EXPECT_NO_THROW(validate(item.problem));
  }
}

TEST(Cases, TheHugeOutputPassesTwoToThe31) {
  EXPECT_GT(huge_output_cases(Types::f32).at(0).problem.c().span(), int64_t{1} << 31);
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
