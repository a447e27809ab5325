#include "weights/tiling.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>

#include "cost/ranking.hpp"
#include "device/tests/devices.hpp"

namespace gemm::weights {
namespace {

void expect_sound(const Configuration& config, const Device& device) {
  const Walk& w = config.tiling.walk;
  const int tiles = w.all_row_tiles * w.columns, steps = w.shares.tiles * w.steps.value();
  EXPECT_LE(config.shared_bytes, device.shared_per_block);
  // A block that waits for another's sums needs that one to be running.
  EXPECT_LE(w.workers * config.tiling.cluster, device.sm_count);
  EXPECT_EQ(config.sketch.workspace_bytes == 0, w.least_steps == 0);
  EXPECT_LE(w.shares.tiles, tiles);
  if (steps == 0) return;
  EXPECT_EQ((tiles - w.shares.tiles) % w.workers, 0);
  EXPECT_EQ((steps - w.shares.extra) % w.shares.quota, 0);
  EXPECT_LE((steps - w.shares.extra) / w.shares.quota, w.workers);
}

TEST(WeightsTiling, EveryConfigurationFitsItsCardAndSharesOutAllSteps) {
  std::mt19937 random(29);
  const auto size = [&](int most_log2) {
    return 1 + static_cast<int64_t>(random() % (2 << random() % most_log2));
  };
  for (const Device& device : testing::common_cards()) {
    for (int i = 0; i < 100; ++i) {
      Features features;
      features.weights = all_weights.at(1 + i % (all_weights.size() - 1));
      features.groups = i % 5 == 0 ? size(6) : 0;
      const int64_t m = size(12), n = size(16), k = 8 * size(12);
      const Problem problem =
          with_features(dense_problem(Types::bf16, m, n, k, false, true), features);
      const auto all = configurations(problem, device, {16, 2, 3, 4, 0, 2});
      EXPECT_FALSE(all.empty());
      for (const Configuration& config : all) {
        SCOPED_TRACE(device.name + ' ' + to_string(problem) + ' ' + config.name());
        expect_sound(config, device);
      }
    }
  }
}

TEST(WeightsTiling, AStepsCellsAreOneBoxOfTma) {
  constexpr int deepest = 4;
  for (const Codes codes : {Codes::int4, Codes::int8, Codes::e2m1, Codes::e4m3}) {
    for (const int blocks : {1, 4, 8}) {
      for (const bool has_zero_points : {false, codes == Codes::int4}) {
        const CellFormat cell{codes, blocks, has_zero_points};
        EXPECT_EQ(cell.bytes() % cell.row_bytes(), 0);
        EXPECT_EQ(cell.row_bytes() % 16, 0);
        EXPECT_LE(deepest * cell.bytes() / cell.row_bytes(), 256) << cell.bytes();
      }
    }
  }
}

TEST(WeightsTiling, TilesStayWholeWhereSharingThemWouldReadAFromMemoryAgain) {
  const auto cheapest = [](int64_t k) {
    Features features;
    features.weights = Weights::int4;
    const Problem p =
        with_features(dense_problem(Types::bf16, 2048, 8192, k, false, true), features);
    const Device device = testing::hopper_device();
    auto all = configurations(p, device, {256, 2, 3, 4, 0, 2});
    cost::Ranking ranking(cost::Model::wgmma_weights, p, device, Kernel::Bounds{SIZE_MAX});
    ranking.use(setting_of(p));
    int id = 0;
    for (Configuration& config : all) {
      config.sketch.id = id++;
      ranking.add(config.sketch);
    }
    const auto make = [&](const cost::Sketch& s) { return Candidate{all[s.id].name(), 0, 0, {}}; };
    return ranking.offer(make, "").candidates.at(0).config;
  };
  EXPECT_EQ(cheapest(32768), "256x128x128_pair");
}

}  // namespace
}  // namespace gemm::weights
