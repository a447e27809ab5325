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

template <class Kind>
void expect_usable(const std::vector<Kind>& choices, const Device& device) {
  ASSERT_FALSE(choices.empty());
  std::set<std::string> names;
  for (const Choice& choice : choices) {
    EXPECT_TRUE(names.insert(choice.config).second) << choice.config;
    EXPECT_LE(static_cast<size_t>(choice.shared_bytes), device.shared_per_block);
    EXPECT_TRUE(std::isfinite(choice.cost_us) && choice.cost_us > 3) << choice.cost_us;
  }
}

TEST(TensorChoices, CoverAllOfKWithinTheDevicesMeans) {
  std::mt19937 random(1);
  const auto size = [&] { return 8 * static_cast<int64_t>(1 + random() % (1 << random() % 12)); };
  for (int i = 0; i < 200; ++i) {
    const int64_t m = size(), n = size(), k = size();
    const Problem p = dense_problem(i % 3 == 0 ? Types::tf32 : Types::bf16, m, n, k);
    const Device device = i % 2 == 0 ? testing::hopper_device() : testing::ada_device();
    SCOPED_TRACE(to_string(p) + " on " + device.name);
    const auto clustered = cluster_choices(p, device, lean);
    expect_usable(clustered, device);
    for (const ClusterChoice& choice : clustered) {
      EXPECT_GE(choice.splits * choice.split_depth, k);
      EXPECT_TRUE(choice.splits == 1 || device.capability >= 90);
    }
    const auto scheduled = schedule_choices(p, device, large);
    expect_usable(scheduled, device);
    EXPECT_EQ(scheduled.at(0).schedule.workspace_bytes(), 0U);
  }
}

TEST(TensorChoices, DeepProductsAreCheapestWhenSplit) {
  const auto cheapest = [](const auto& choices) {
    return *std::min_element(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) {
      return a.cost_us < b.cost_us;
    });
  };
  const Problem p = dense_problem(Types::f16, 16, 16, 65536);
  EXPECT_EQ(cheapest(cluster_choices(p, testing::hopper_device(), lean)).splits, 8);
  EXPECT_GT(cheapest(schedule_choices(p, testing::ada_device(), large)).schedule.shared_workers, 8);
}

TEST(TensorChoices, LeanTilesTakeOnlyWholeAlignedVectors) {
  Problem p = dense_problem(Types::f16, 3, 64, 64);
  EXPECT_FALSE(cluster_choices(p, testing::hopper_device(), lean).empty());
  p.k = 63;
  EXPECT_TRUE(cluster_choices(p, testing::hopper_device(), lean).empty());
  p.k = 64;
  p.align_c = 4;
  EXPECT_TRUE(cluster_choices(p, testing::hopper_device(), lean).empty());
}

TEST(TensorChoices, OnlyTheSmallSharedOperandPassesThroughL1) {
  const Problem p = dense_problem(Types::f16, 8, 8192, 88);
  const ClusterChoice choice = cluster_choices(p, testing::hopper_device(), lean).at(0);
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
