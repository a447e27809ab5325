// The tuning table of each release still opens, and its configurations are still offered.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "device/tests/devices.hpp"
#include "gemm/tuning.hpp"
#include "hopper/persistent_plan.hpp"

namespace gemm::hopper {
namespace {

TuningTable released_table(const std::string& release) {
  const auto folder = std::filesystem::path(GEMM_KERNELS_DIR) / "hopper/tests/released" / release;
  return read_tuning_table((folder / "tuning.tsv").string());
}

std::vector<Variant> tiles_of_0_1_0() {
  std::vector<Variant> tiles;
  for (const int rows : {64, 128}) {
    for (const int cols : {64, 128, 192, 256})
      tiles.insert(tiles.end(), {{rows, cols, false}, {rows, cols, true}});
  }
  return tiles;
}

/// From "<types>/<transposes>/<m>x<n>x<k>[/batch:<count>]".
Problem dense_problem_named(const std::string& name) {
  std::string spaced = name;
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == '/' || c == 'x' || c == ':'; }, ' ');
  std::istringstream fields(spaced);
  std::string types, transposes, key;
  int64_t m = 0, n = 0, k = 0, batch = 1;
  fields >> types >> transposes >> m >> n >> k;
  if (fields >> key) fields >> batch;
  return dense_problem(parse_types(types).value_or(Types::f32), m, n, k, transposes[0] == 't',
                       transposes[1] == 't', batch);
}

TEST(Released, TheTuningTableOpensWhole) {
  const TuningTable table = released_table("0.1.0");
  EXPECT_EQ(table.gpu, "NVIDIA H200");
  EXPECT_EQ(table.capability, 90);
  EXPECT_EQ(table.entries.size(), 174U);
  const TuningEntry& entry = table.entries.at({"bf16/nt/256x256x65536", "auto"});
  EXPECT_EQ(entry.config, "wgmma_persistent:128x64_share1x4_split15");
  EXPECT_EQ(entry.time_us, 25.27);
}

TEST(Released, EachOfItsPersistentConfigurationsIsStillOffered) {
  const std::string prefix = "wgmma_persistent:";
  int checked = 0;
  for (const auto& [key, entry] : released_table("0.1.0").entries) {
    const std::string config =
        key.second == "auto" ? entry.config : key.second + ':' + entry.config;
    if (config.rfind(prefix, 0) != 0) continue;
    const Problem problem = dense_problem_named(key.first);
    ASSERT_EQ(to_string(problem), key.first);
    const auto offered = persistent_configs(problem, testing::hopper_device(), tiles_of_0_1_0());
    EXPECT_TRUE(std::any_of(offered.begin(), offered.end(),
                            [&](const PersistentConfig& c) { return prefix + c.name() == config; }))
        << key.first << ' ' << config;
    ++checked;
  }
  EXPECT_GT(checked, 100);
}

}  // namespace
}  // namespace gemm::hopper
