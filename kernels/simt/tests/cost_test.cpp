// The FP32 kernels' choice of schedule, which needs no GPU.
#include "simt/cost.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "device/tests/devices.hpp"

namespace gemm::simt {
namespace {

using testing::hopper_device;

constexpr TileCost large_tile{{128, 256, 16}, 8, 1, 0.83, 0.5, 4};

std::string cheapest(int64_t m, int64_t n, int64_t k) {
  const Problem problem = dense_problem(Types::f32, m, n, k);
  const auto schedules = useful_schedules(large_tile, problem, hopper_device());
  const auto faster = [&](const NamedSchedule& left, const NamedSchedule& right) {
    return estimate_us(large_tile, left.schedule, problem, hopper_device()) <
           estimate_us(large_tile, right.schedule, problem, hopper_device());
  };
  return std::min_element(schedules.begin(), schedules.end(), faster)->suffix;
}

TEST(FmaCost, KeepsTilesWholeWhenSharingSavesLessThanItCosts) {
  EXPECT_EQ(cheapest(2048, 2048, 256), "");
  EXPECT_EQ(cheapest(128 * 132, 256, 8192), "");
}

TEST(FmaCost, SharesOutDeepTilesThatLeaveSmsIdle) {
  EXPECT_NE(cheapest(256, 256, 65536), "");
  EXPECT_NE(cheapest(128 * 133, 256, 8192), "");
}

TEST(FmaCost, OffersDistinctNamesAndOneScheduleWithoutWorkspace) {
  std::mt19937 random(1);
  const auto size = [&] {
    return int64_t(std::exp2(std::uniform_real_distribution(0., 15.)(random)));
  };
  for (int round = 0; round < 500; ++round) {
    const Problem problem = dense_problem(Types::f32, size(), size(), size());
    SCOPED_TRACE(to_string(problem));
    const auto schedules = useful_schedules(large_tile, problem, hopper_device());
    ASSERT_FALSE(schedules.empty());
    EXPECT_EQ(schedules.front().schedule.workspace_bytes(), 0U);
    std::set<std::string> names;
    for (const auto& [suffix, schedule] : schedules) {
      EXPECT_TRUE(names.insert(suffix).second) << suffix;
      const double peak_flops_per_us = 67e6;
      EXPECT_GT(estimate_us(large_tile, schedule, problem, hopper_device()),
                problem.flops() / peak_flops_per_us);
    }
  }
}

TEST(FmaCost, CountsTheBlocksThatSharedMemoryAllows) {
  EXPECT_EQ(blocks_that_fit(hopper_device(), size_t{16} * 1024, 3), 3);
  EXPECT_EQ(blocks_that_fit(hopper_device(), size_t{113} * 1024, 3), 2);
  EXPECT_EQ(blocks_that_fit(hopper_device(), size_t{114} * 1024, 3), 1);
}

}  // namespace
}  // namespace gemm::simt
