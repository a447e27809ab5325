// The FP32 kernels' choice of schedule, which needs no GPU.
#include "simt/schedules.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <set>

#include "device/tests/devices.hpp"

namespace gemm::simt {
namespace {

using testing::hopper_device;

struct LargeTile {
  static constexpr int m = 128, n = 256, k = 16, threads = 256;
};

std::vector<Candidate> schedules(const Problem& problem, cost::Limit limit = {}) {
  const Device device = hopper_device();
  cost::Ranking ranking(cost::Model::fma_specialized, problem, device, limit);
  ranking.use(cost::Setting(problem));
  add_schedules(ranking, sketch_of<LargeTile>(device, 0.83, 1), problem, device);
  const auto make = [&](const cost::Sketch& sketch) {
    EXPECT_EQ(schedule_of(sketch, problem, device).workers, sketch.blocks);
    return Candidate{split_suffix(sketch.splits), 0, 0, {}};
  };
  return ranking.offer(make, too_large).candidates;
}

std::string cheapest(int64_t m, int64_t n, int64_t k) {
  return schedules(dense_problem(Types::f32, m, n, k), Kernel::Bounds{SIZE_MAX}).at(0).config;
}

TEST(FmaSchedules, KeepTilesWholeWhenSharingSavesLessThanItCosts) {
  EXPECT_EQ(cheapest(2048, 2048, 256), "");
  EXPECT_EQ(cheapest(int64_t{128} * 132, 256, 8192), "");
}

TEST(FmaSchedules, ShareOutDeepTilesThatLeaveSmsIdle) {
  EXPECT_NE(cheapest(256, 256, 65536), "");
  EXPECT_NE(cheapest(int64_t{128} * 133, 256, 8192), "");
}

TEST(FmaSchedules, HaveDistinctNamesAndOneNeedsNoWorkspace) {
  std::mt19937 random(1);
  const auto size = [&] {
    return int64_t(std::exp2(std::uniform_real_distribution(0., 15.)(random)));
  };
  for (int round = 0; round < 500; ++round) {
    const Problem problem = dense_problem(Types::f32, size(), size(), size());
    SCOPED_TRACE(to_string(problem));
    const std::vector<Candidate> all = schedules(problem);
    ASSERT_FALSE(all.empty());
    EXPECT_EQ(all.front().workspace_bytes, 0U);
    std::set<std::string> names;
    for (const Candidate& candidate : all) {
      EXPECT_TRUE(names.insert(candidate.config).second) << candidate.config;
      const double peak_flops_per_us = 67e6;
      EXPECT_GT(candidate.cost_us, problem.flops() / peak_flops_per_us);
    }
  }
}

TEST(FmaSchedules, CountTheBlocksThatSharedMemoryAllows) {
  EXPECT_EQ(cost::blocks_that_fit(hopper_device(), size_t{16} * 1024, 3), 3);
  EXPECT_EQ(cost::blocks_that_fit(hopper_device(), size_t{113} * 1024, 3), 2);
  EXPECT_EQ(cost::blocks_that_fit(hopper_device(), size_t{114} * 1024, 3), 1);
}

}  // namespace
}  // namespace gemm::simt
