// Seeded properties of wgmma_persistent's configurations, and what its cost model prefers.
#include "hopper/persistent_plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "device/tests/devices.hpp"
#include "hopper/shared_layout.hpp"

namespace gemm::hopper {
namespace {

const std::vector<Variant> variants = {
    {128, 256, false}, {128, 128, false}, {64, 64, false}, {128, 128, true}};

void expect_launchable(const PersistentConfig& c, const Problem& p, const Device& device) {
  SCOPED_TRACE(to_string(p) + ' ' + c.name());
  EXPECT_LE(c.shared_bytes, device.shared_per_block);
  EXPECT_GT(c.stages, stages_per_step(p.types));
  EXPECT_LE(c.stages, max_stages);
  EXPECT_LE(c.schedule.workers, device.resident_clusters.at(c.cluster.size()));
  EXPECT_TRUE(c.route.first().result.rows_aligned(16) && c.route.second().result.rows_aligned(16));
  if (p.types == Types::tf32 || p.types == Types::e4m3) {
    EXPECT_TRUE(c.route.second().k_major());
    EXPECT_NE(c.route.first().k_major(), c.route.a_in_registers);
  }
  const double estimate = estimate_us(c, p, device);
  EXPECT_TRUE(std::isfinite(estimate) && estimate > 0);
}

TEST(PersistentPlan, EveryConfigurationFitsTheDeviceAndHasItsOwnName) {
  std::mt19937 random(3);
  const auto size = [&] { return 1 + static_cast<int64_t>(random() % (2 << random() % 14)); };
  const Types types[] = {Types::bf16, Types::f16_f32, Types::tf32, Types::f32_split, Types::e4m3};
  const Device device = testing::hopper_device();
  for (int i = 0; i < 200; ++i) {
    const Problem p =
        dense_problem(types[i % 5], size(), size(), size(), i % 2 != 0, i % 4 > 1, 1 + i % 3);
    std::set<std::string> names;
    for (const PersistentConfig& config : persistent_configs(p, device, variants)) {
      EXPECT_TRUE(names.insert(config.name()).second) << config.name();
      expect_launchable(config, p, device);
    }
    EXPECT_FALSE(names.empty()) << to_string(p);
  }
}

PersistentConfig cheapest(const Problem& p, const Device& device) {
  const auto configs = persistent_configs(p, device, variants);
  return *std::min_element(configs.begin(), configs.end(), [&](const auto& l, const auto& r) {
    return estimate_us(l, p, device) < estimate_us(r, p, device);
  });
}

TEST(PersistentPlan, TheCostModelFollowsTheShapeAndTheDevice) {
  Device device = testing::hopper_device();
  EXPECT_EQ(cheapest(dense_problem(Types::bf16, 8000, 8000, 8000), device).tile_n, 256);
  EXPECT_EQ(cheapest(dense_problem(Types::bf16, 400, 400, 400), device).tile_n, 64);
  EXPECT_GT(cheapest(dense_problem(Types::bf16, 200, 200, 100000), device).splits, 4);
  device.resident_clusters = {0, 20};
  EXPECT_LE(cheapest(dense_problem(Types::bf16, 8000, 8000, 8000), device).schedule.workers, 20);
}

TEST(PersistentPlan, DeclinesWhatTmaCannotAddress) {
  const Problem tall = dense_problem(Types::bf16, int64_t{1} << 31, 8, 8);
  EXPECT_TRUE(persistent_configs(tall, testing::hopper_device(), variants).empty());
}

}  // namespace
}  // namespace gemm::hopper
