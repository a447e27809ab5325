// What a ranking offers of its sketches.
#include "cost/ranking.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "device/tests/devices.hpp"

namespace gemm::cost {
namespace {

constexpr size_t setting_bytes = 1000;

/// One tile, with K in 1 to 64 parts.
Offer offer_splits(const Problem& p, const Device& device, Limit limit) {
  Ranking ranking(Model::mma_pipelined, p, device, limit);
  ranking.use(Setting(p), setting_bytes);
  Sketch sketch;
  sketch.tile = {128, 128, 64};
  sketch.warps = 4;
  sketch.math_cycles = 1024;
  sketch.operand_cycles = 512;
  sketch.cover(p.m, p.n, p.k, p.batch);
  for (int splits = 1; splits <= 64; splits *= 2) {
    if (sketch.deal(device.sm_count, splits)) ranking.add(sketch);
  }
  const auto make = [](const Sketch& s) { return Candidate{std::to_string(s.splits), 0, 0, {}}; };
  return ranking.offer(make, "nothing fits");
}

Problem deep() { return dense_problem(Types::bf16, 128, 128, 65536); }

TEST(Ranking, WithoutBoundsItOffersAllWithTheirWorkspace) {
  const Offer offer = offer_splits(deep(), testing::hopper_device(), {});
  ASSERT_EQ(offer.candidates.size(), 7U);
  for (const Candidate& c : offer.candidates) {
    const auto schedule = make_schedule(deep(), {128, 128, 64}, 132, std::stoi(c.config));
    EXPECT_EQ(c.workspace_bytes, setting_bytes + schedule.value().workspace_bytes());
  }
}

TEST(Ranking, WithBoundsItOffersTheCheapestThatKeepsThem) {
  for (const Device& device : testing::common_cards()) {
    SCOPED_TRACE(device.name);
    const auto choice = [&](Kernel::Bounds bounds) {
      const Offer offer = offer_splits(deep(), device, bounds);
      return offer.candidates.empty() ? offer.reason : offer.candidates.at(0).config;
    };
    const std::vector<Candidate> all = offer_splits(deep(), device, {}).candidates;
    const Candidate& best = *std::min_element(
        all.begin(), all.end(), [](const auto& l, const auto& r) { return l.cost_us < r.cost_us; });
    EXPECT_GE(std::stoi(best.config), 8);
    EXPECT_EQ(choice({SIZE_MAX}), best.config);
    EXPECT_EQ(choice({SIZE_MAX, 0.99 * best.cost_us}), "nothing fits");
    EXPECT_EQ(choice({setting_bytes}), "1");
    EXPECT_EQ(choice({setting_bytes - 1}), "nothing fits");
  }
}

TEST(Ranking, EstimatesStayFiniteForTheLargestProblems) {
  const Problem huge = dense_problem(Types::bf16, 1 << 21, 1 << 21, int64_t{1} << 33);
  const double us = offer_splits(huge, testing::hopper_device(), {}).candidates.at(0).cost_us;
  EXPECT_TRUE(std::isfinite(us) && us > 1e11) << us;
}

}  // namespace
}  // namespace gemm::cost
