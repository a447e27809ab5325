// The tuning tables of each release still open, and the compiled kernels still offer all they name.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "core/tests/fake_gpu.hpp"
#include "device/tests/devices.hpp"

namespace gemm::hopper {
namespace {

TuningTable released_table(const std::string& file) {
  return read_tuning_table(std::filesystem::path(GEMM_KERNELS_DIR) / "hopper/tests/released" /
                           file);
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

TEST(Released, TheTuningTablesOpenWhole) {
  const TuningTable table = released_table("0.1.0/tuning.tsv");
  EXPECT_EQ(table.gpu, "NVIDIA H200");
  EXPECT_EQ(table.capability, 90);
  EXPECT_EQ(table.entries.size(), 174U);
  const TuningEntry& entry = table.entries.at({"bf16/nt/256x256x65536", "auto"});
  EXPECT_EQ(entry.config, "wgmma_persistent:128x64_share1x4_split15");
  EXPECT_EQ(entry.time_us, 25.27);
  EXPECT_EQ(released_table("e1e3b91/h100.tsv").entries.size(), 206U);
  EXPECT_EQ(released_table("e1e3b91/h200.tsv").entries.size(), 214U);
}

TEST(Released, EachTunedConfigurationIsStillChosen) {
  if (!GEMM_HAS_ALL_FAMILIES) GTEST_SKIP() << "needs every family of kernels";
  for (const char* file : {"0.1.0/tuning.tsv", "e1e3b91/h100.tsv", "e1e3b91/h200.tsv"}) {
    const auto table = std::make_shared<const TuningTable>(released_table(file));
    const testing::FakeGpu gpu(testing::hopper_device(), 90);
    const Planner planner{gpu.device, {table}};
    for (const auto& [key, entry] : table->entries) {
      const Problem problem = dense_problem_named(key.first);
      ASSERT_EQ(to_string(problem), key.first);
      const Kernel& kernel = Registry::of_pack().find(key.second, problem.types);
      EXPECT_EQ(planner.choices(kernel, problem, "").front().candidate.config, entry.config)
          << file << ": " << key.first << ' ' << key.second;
    }
  }
}

// Users' own tables may name tiles that ours do not.
TEST(Released, EachPersistentTileIsStillCompiled) {
  const std::string of_16_bits =
      "192x192 192x128 128x256 128x192 128x128 128x64 64x256 64x192 64x128 64x64";
  const std::pair<Types, std::string> released[] = {
      {Types::f16, of_16_bits},
      {Types::bf16, of_16_bits},
      {Types::f16_f32, of_16_bits},
      {Types::e4m3, "128x256 128x192 128x128 128x64 64x128 64x64"},
      {Types::tf32, "128x256 128x128 128x64 64x64"},
      {Types::f32_split, "128x128 128x64 64x64"}};
  for (const auto& [types, tiles] : released) {
    for (const bool trans_b : {false, true}) {
      const Offer offer = offer_of(Registry::of_pack().find("wgmma_persistent", types),
                                   dense_problem(types, 4096, 4096, 4096, false, trans_b),
                                   testing::hopper_device());
      std::set<std::string> offered;
      for (const Candidate& c : offer.candidates)
        offered.insert(c.config.substr(0, c.config.find('_')));
      std::istringstream names(tiles);
      for (std::string tile; names >> tile;) {
        EXPECT_EQ(offered.count(tile), 1U) << to_string(types) << ' ' << tile;
      }
    }
  }
}

}  // namespace
}  // namespace gemm::hopper
