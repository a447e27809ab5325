// The order of launches, the statistics and the card's limits.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "measure/monitor.hpp"
#include "measure/ranges.hpp"
#include "measure/roofline.hpp"
#include "measure/rounds.hpp"

namespace gemm::measure {
namespace {

std::vector<size_t> order_of(size_t count, const Budget& budget) {
  std::vector<size_t> order;
  alternate(count, budget, [&](size_t index, int) {
    order.push_back(index);
    return Sample{1};
  });
  return order;
}

void busy_wait(double seconds) {
  for (const auto start = Clock::now(); seconds_since(start) < seconds;) {
  }
}

TEST(Rounds, TheFirstTwoTakeTurnsToGoFirst) {
  EXPECT_EQ(order_of(1, {0, 2}), (std::vector<size_t>{0, 0}));
  EXPECT_EQ(order_of(2, {0, 4}), (std::vector<size_t>{0, 1, 1, 0, 1, 0, 0, 1}));
  EXPECT_EQ(order_of(3, {60, 1, 2}), (std::vector<size_t>{0, 1, 2, 1, 0, 2}));
}

TEST(Rounds, OnlyTheFirstTwoGoOnOnceTheOthersHaveHadTheirs) {
  EXPECT_EQ(order_of(3, {0, 4, 4, 2}), (std::vector<size_t>{0, 1, 2, 1, 0, 2, 1, 0, 0, 1}));
}

TEST(Rounds, BatchesKeepTheOrderAndStopAtTheLimit) {
  std::vector<size_t> order, sizes;
  const std::vector<Timing> timings =
      alternate(2, {60, 2, 10}, 4, [&](const std::vector<Turn>& turns) {
        std::vector<Sample> samples;
        for (const Turn& turn : turns) {
          order.push_back(turn.index);
          samples.push_back({turn.index == 0 ? 5.0 : 7.0});
        }
        sizes.push_back(turns.size());
        return samples;
      });
  EXPECT_EQ(order, order_of(2, {0, 10}));
  EXPECT_EQ(sizes, (std::vector<size_t>{8, 8, 4}));
  EXPECT_EQ(timings[0].us, 5);
  EXPECT_EQ(timings[1].us, 7);
}

TEST(Rounds, TheWallClockEndsThemHoweverShortTheKernelIs) {
  const auto with_slow_flush = [](size_t, int) {
    busy_wait(0.001);
    return Sample{0.001};
  };
  const int launches = alternate(2, {0.02, 2}, with_slow_flush)[0].launches;
  EXPECT_LE(launches, 10);
  EXPECT_EQ(launches % 2, 0);
}

/// Of three kernels whose times have two modes, `step` percent apart.
std::vector<int> launches_with_scatter(double step, Budget budget, double seconds_if_uncertain) {
  budget.seconds_if_uncertain = seconds_if_uncertain;
  std::vector<int> launches;
  const auto sample = [&](size_t, int round) { return Sample{100 + round / 2 % 2 * step}; };
  for (const Timing& timing : alternate(3, budget, sample)) launches.push_back(timing.launches);
  return launches;
}

TEST(Rounds, OnlyAnUncertainRatioGetsMoreRoundsAndThePeerHasNoPartInThem) {
  EXPECT_EQ(launches_with_scatter(0, {0, 8}, 60), (std::vector{8, 8, 8}));
  EXPECT_EQ(launches_with_scatter(3, {0, 8}, 0), (std::vector{8, 8, 8}));
  const std::vector<int> launches = launches_with_scatter(3, {0, 8}, 60);
  EXPECT_NEAR(launches[0], 200, 10);  // for 0.3%
  EXPECT_EQ(launches[0] % 2, 0);
  EXPECT_EQ(launches, (std::vector{launches[0], launches[0], 8}));
}

TEST(Rounds, OneLaunchOfEachIsNeverCertain) {
  EXPECT_EQ(launches_with_scatter(0, {0, 1}, 60), (std::vector{2, 2, 1}));
}

TEST(Rounds, TheLimitsEndEvenAnUncertainRatio) {
  EXPECT_EQ(launches_with_scatter(3, {0, 8, 11}, 60), (std::vector{11, 11, 8}));
  Budget budget{0, 2};
  budget.seconds_if_uncertain = 0.02;
  const auto slow_and_scattered = [](size_t, int round) {
    busy_wait(0.001);
    return Sample{100.0 + round % 2};
  };
  EXPECT_LE(alternate(2, budget, slow_and_scattered)[0].launches, 10);
}

TEST(Rounds, AnAdvantageOfGoingFirstCancels) {
  int position = 0;
  const std::vector<Timing> timings =
      alternate(2, {0, 7}, [&](size_t, int) { return Sample{position++ % 2 == 0 ? 30.0 : 31.0}; });
  EXPECT_DOUBLE_EQ(timings[0].us, 30.5);
  EXPECT_DOUBLE_EQ(timings[1].us, 30.5);
}

TEST(Rounds, ACostThatCyclesWithTheLaunchesFavoursNeither) {
  for (const size_t count : {2, 3}) {
    for (const int period : {2, 4, 8}) {
      for (int phase = 0; phase < period; ++phase) {
        int launch = phase;
        const std::vector<Timing> timings = alternate(count, {0, 32}, [&](size_t, int) {
          return Sample{launch++ % period < period / 2 ? 5.0 : 5.5};
        });
        EXPECT_DOUBLE_EQ(timings[0].us, timings[1].us) << count << ' ' << period << ' ' << phase;
      }
    }
  }
}

TEST(Rounds, OnePercentShowsThroughCoarseTicksAndOutliers) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.5);
  for (int trial = 0; trial < 50; ++trial) {
    const std::vector<Timing> timings = alternate(2, {0, 120}, [&](size_t index, int) {
      const double outlier = random() % 20 == 0 ? 500 : 0;
      return Sample{std::round((index == 0 ? 151.5 : 150) + noise(random) + outlier)};
    });
    EXPECT_NEAR(timings[0].us / timings[1].us, 1.01, 0.003);
  }
}

TEST(Rounds, TheMeanAndTheTailShowWhatTheTypicalTimeLeavesOut) {
  int launch = 0;
  const Timing timing = alternate(
      1, {0, 20}, [&](size_t, int) { return Sample{++launch % 5 == 0 ? 100.0 : 10.0}; })[0];
  EXPECT_DOUBLE_EQ(timing.us, 10);
  EXPECT_DOUBLE_EQ(timing.mean_us, 28);
  EXPECT_DOUBLE_EQ(timing.tail_us, 100);
}

TEST(Rounds, OnlyAMostlyLateLauncherBlocksTheHost) {
  EXPECT_FALSE(summarize({{{1, true}, {1, false}}, {{1, false}}}).blocks_host());
  EXPECT_TRUE(summarize({{{1, true}, {1, false}}, {{1, true}}}).blocks_host());
}

TEST(Roofline, MatchesTheDatasheetAndIsAbsentForUnknownCards) {
  Device device{0, "NVIDIA H100 80GB HBM3", 90, 132};
  device.clock_ghz = 1.98;
  device.memory_gbps = 3352;
  EXPECT_NEAR(*peak_tflops(device, Types::f32), 66.9, 0.1);
  EXPECT_NEAR(*roofline_us(device, dense_problem(Types::f32, 4096, 4096, 4096)), 2054, 1);
  EXPECT_NEAR(*roofline_us(device, dense_problem(Types::bf16, 1, 8192, 8192)), 40.05, 0.01);
  device.name = "NVIDIA H20";
  EXPECT_FALSE(roofline_us(device, dense_problem(Types::f32, 64, 64, 64)));

  Device ampere{0, "NVIDIA A100-SXM4-80GB", 80, 108};
  ampere.clock_ghz = 1.41;
  EXPECT_NEAR(*peak_tflops(ampere, Types::bf16), 312, 0.5);
  EXPECT_FALSE(peak_tflops(ampere, Types::e4m3));
}

TEST(Monitor, IdlingIsNotThrottlingAndAnUnknownCardHasNoState) {
  EXPECT_EQ(throttle_names(0x1 | 0x2), "");
  EXPECT_EQ(throttle_names(0x4 | 0x40), "power_cap,hardware_thermal");
  EXPECT_FALSE(CardMonitor("").read().sm_clock_mhz);
}

TEST(Profile, RangeNamesHoldNoFilterSyntax) {
  EXPECT_EQ(nvtx_name("f32/nn/8x8x8/lda:16@,[]*+"), "f32_nn_8x8x8_lda_16______");
}

TEST(Turns, DropTheLaunchThatRefillsTheCachesAndKeepTheTail) {
  std::vector<size_t> order;
  std::vector<int> first_rounds;
  const std::vector<Timing> timings =
      alternate_turns(2, {0, 16, 16}, {1, 8}, [&](size_t index, const Budget& turn) {
        order.push_back(index);
        first_rounds.push_back(turn.first_round);
        std::vector<Sample> samples(turn.max_rounds, {10.0 + static_cast<double>(index)});
        samples.front().us = 1000;
        samples.back().us = 50;
        return samples;
      });
  EXPECT_EQ(order, (std::vector<size_t>{0, 1, 1, 0}));
  EXPECT_EQ(first_rounds, (std::vector{0, 0, 9, 9}));
  EXPECT_EQ(std::tuple(timings[0].us, timings[1].us, timings[0].tail_us, timings[0].launches),
            std::tuple(10, 11, 50, 16));
}

TEST(Rounds, TheHostsTimeIsOfTheQuickestCallThatIsKnown) {
  const Sample waited{5, true, false, 0, 0};
  EXPECT_EQ(summarize({{waited, {5, false, false, 0, 90}, {5, false, false, 0, 40}}}).host_us, 40);
  EXPECT_EQ(summarize({{waited, waited}}).host_us, 0);
}

}  // namespace
}  // namespace gemm::measure
