// What the warp-level kernels offer on GPUs with and without clusters.
#include "tensor/choices.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "device/tests/devices.hpp"

namespace gemm::tensor {
namespace {

constexpr TileShape lean{16, 16, 256, 1, 1, 4, 8, Fit::vectors};
constexpr TileShape large{128, 128, 128, 2, 2, 1, 3, Fit::anything};

/// Of mma_small with the lean tile, or else of mma_pipelined with the large one; cheapest first.
std::vector<cost::Sketch> sketches(const Problem& p, const Device& device, bool small) {
  cost::Ranking ranking(small ? cost::Model::mma_small : cost::Model::mma_pipelined, p, device, {});
  ranking.use(cost::Setting(p));
  small ? add_cluster_splits(ranking, p, device, lean, 0)
        : add_schedules(ranking, p, device, large);
  std::vector<cost::Sketch> all;
  const auto keep = [&](const cost::Sketch& sketch) {
    all.push_back(sketch);
    return Candidate{};
  };
  ranking.offer(keep, "");
  std::sort(all.begin(), all.end(),
            [](const auto& l, const auto& r) { return l.cost_us < r.cost_us; });
  return all;
}

void expect_usable(const std::vector<cost::Sketch>& all) {
  std::set<std::pair<int, int>> splits;
  for (const cost::Sketch& sketch : all) {
    EXPECT_TRUE(splits.emplace(sketch.splits, sketch.cluster.k).second);
    EXPECT_TRUE(std::isfinite(sketch.cost_us) && sketch.cost_us > 3) << sketch.cost_us;
  }
  EXPECT_EQ(splits.count({1, 1}), 1U);
}

TEST(TensorChoices, CoverAllOfKWithinTheDevicesMeans) {
  std::mt19937 random(1);
  const auto size = [&] { return 8 * static_cast<int64_t>(1 + random() % (1 << random() % 12)); };
  for (int i = 0; i < 200; ++i) {
    const int64_t m = size(), n = size(), k = size();
    const Problem p = dense_problem(i % 3 == 0 ? Types::tf32 : Types::bf16, m, n, k);
    const Device device = i % 2 == 0 ? testing::hopper_device() : testing::ada_device();
    SCOPED_TRACE(to_string(p) + " on " + device.name);
    const auto clustered = sketches(p, device, true), scheduled = sketches(p, device, false);
    expect_usable(clustered);
    for (const cost::Sketch& sketch : clustered) {
      const ClusterChoice choice(p, lean, sketch.cluster.k);
      EXPECT_GE(choice.splits * choice.split_depth, k);
      EXPECT_LE(static_cast<size_t>(choice.shared_bytes), device.shared_per_block);
      EXPECT_TRUE(choice.splits == 1 || device.capability >= 90);
    }
    expect_usable(scheduled);
    for (const cost::Sketch& sketch : scheduled) {
      EXPECT_EQ(schedule_of(sketch, p, device).workspace_bytes(), sketch.workspace_bytes);
      EXPECT_LE(static_cast<size_t>(large.shared_bytes(sketch.k_steps)), device.shared_per_block);
      EXPECT_TRUE(sketch.splits != 1 || sketch.workspace_bytes == 0);
    }
  }
}

TEST(TensorChoices, DeepProductsAreCheapestWhenSplit) {
  const Problem p = dense_problem(Types::f16, 16, 16, 65536);
  EXPECT_EQ(sketches(p, testing::hopper_device(), true).at(0).cluster.k, 8);
  const Device ada = testing::ada_device();
  EXPECT_GT(schedule_of(sketches(p, ada, false).at(0), p, ada).shared_workers, 8);
}

TEST(TensorChoices, LeanTilesTakeOnlyWholeAlignedVectors) {
  Problem p = dense_problem(Types::f16, 3, 64, 64);
  EXPECT_EQ(fit_of(p), Fit::vectors);
  p.k = 63;
  EXPECT_EQ(fit_of(p), Fit::anything);
  p.k = 64;
  p.align_c = 4;
  EXPECT_EQ(fit_of(p), Fit::anything);
}

TEST(TensorChoices, OnlyTheSmallSharedOperandPassesThroughL1) {
  const Problem p = dense_problem(Types::f16, 8, 8192, 88);
  const ClusterChoice choice(p, lean, 1);
  EXPECT_TRUE(choice.cache_a);
  EXPECT_FALSE(choice.cache_b);
}

TEST(TensorChoices, AContiguousColumnIsReadAsARow) {
  Problem p = dense_problem(Types::f16, 64, 1, 64);
  EXPECT_TRUE(with_contiguous_vectors(p).b().rows_aligned(16));
  p.ldb = 2;
  EXPECT_FALSE(with_contiguous_vectors(p).trans_b);
}

TEST(TensorChoices, SmallKernelDeclinesWhatItsIndicesCannotHold) {
  EXPECT_EQ(exceeds_small_limits(dense_problem(Types::f16, 65664, 32768, 16)), "");
  EXPECT_NE(exceeds_small_limits(dense_problem(Types::f16, 1 << 21, 8, 8)), "");
  EXPECT_NE(exceeds_small_limits(dense_problem(Types::f16, 1, 1, int64_t{1} << 31)), "");
}

}  // namespace
}  // namespace gemm::tensor
