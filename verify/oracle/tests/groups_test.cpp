// The groups and the scales that a trial draws.
#include "oracle/groups.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "oracle/values.hpp"

namespace gemm::oracle {
namespace {

std::vector<int32_t> sizes_of(int64_t rows, int64_t groups, Routing routing, uint64_t key = 1) {
  std::vector<int32_t> sizes = draw_offsets(rows, groups, routing, key);
  std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
  return sizes;
}

TEST(Groups, EveryRowHasOneGroup) {
  for (uint64_t key = 0; key < 200; ++key) {
    const auto rows = static_cast<int64_t>(mix(key) % 500),
               groups = static_cast<int64_t>(1 + mix(~key) % 70);
    for (const Routing routing :
         {Routing::uneven, Routing::even, Routing::skewed, Routing::single, Routing::gaps}) {
      const std::vector<int32_t> sizes = sizes_of(rows, groups, routing, key);
      EXPECT_GE(*std::min_element(sizes.begin(), sizes.end()), 0);
      EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), 0), rows);
    }
  }
}

TEST(Groups, EachRoutingIsWhatItsNameSays) {
  const auto largest = [](Routing routing) {
    const std::vector<int32_t> sizes = sizes_of(6400, 64, routing);
    return *std::max_element(sizes.begin(), sizes.end());
  };
  EXPECT_EQ(largest(Routing::even), 100);
  EXPECT_NEAR(largest(Routing::uneven), 165, 35);
  EXPECT_NEAR(largest(Routing::skewed), 1350, 150);
  EXPECT_EQ(largest(Routing::single), 6400);
  const std::vector<int32_t> gaps = sizes_of(6400, 64, Routing::gaps);
  EXPECT_TRUE(gaps.front() == 0 && gaps.back() == 0 &&
              std::count(gaps.begin(), gaps.end(), 0) > 20);
  const std::vector<int32_t> broken = draw_offsets(6400, 64, Routing::broken, 1);
  EXPECT_LT(*std::min_element(broken.begin(), broken.end()), 0);
  EXPECT_GT(*std::max_element(broken.begin(), broken.end()), 6400);
  EXPECT_NE(sizes_of(6400, 64, Routing::uneven, 1), sizes_of(6400, 64, Routing::uneven, 2));
}

TEST(Groups, EmptyOnesDoNotCountTowardsTheLeastTime) {
  TrialSpec spec{with_groups(dense_problem(Types::bf16, 8, 8, 8), 16)};
  spec.memory = Memory::host;
  spec.routing = Routing::single;
  EXPECT_EQ(Trial(spec).least_problem().b().bytes(), 8 * 8 * 2);
}

TEST(Scales, SpanOrdersOfMagnitudeAndAreNoPowersOfTwo) {
  std::vector<float> scales(1000);
  for (int i = 0; i < 1000; ++i) scales[i] = ScaleValues{7}.drawn(i);
  const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
  EXPECT_GT(*most / *least, 500);
  for (const float scale : scales) EXPECT_NE(scale, std::ldexp(1.0F, std::ilogb(scale)));
}

}  // namespace
}  // namespace gemm::oracle
