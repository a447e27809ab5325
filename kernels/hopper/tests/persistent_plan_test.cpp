// Seeded properties of wgmma_persistent's configurations, and what its cost model prefers.
#include "hopper/persistent_plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <stdexcept>
#include <tuple>

#include "device/tests/devices.hpp"
#include "hopper/opening.hpp"
#include "hopper/shared_layout.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

const std::vector<Variant> variants = {
    {192, 192, false},
    {128, 256, false},
    {128, 128, false},
    {64, 64, false},
    {128, 128, true},
    {128, 128, false, true},
    {128, 256, false, false, ScaleUse::at_end},
    {128, 256, false, false, ScaleUse::at_end, true},
    {128, 256, false, false, ScaleUse::by_row},
    {64, 64, false, false, ScaleUse::by_column},
    {128, 256, false, false, ScaleUse::none, false, true},
    {64, 128, false, false, ScaleUse::by_row, false, true},
    {128, 128, false, false, ScaleUse::at_end, false, true},
    {128, 256, false, false, ScaleUse::at_end, true, true},
    {128, 192, false, false, ScaleUse::none, false, false, true}};

std::vector<PersistentConfig> configs(const Problem& p, const Device& device,
                                      cost::Limit limit = {}) {
  std::vector<PersistentConfig> all;
  const Offer offer =
      persistent_offer(p, device, limit, variants, [&](const PersistentConfig& config) {
        all.push_back(config);
        return std::function<Plan()>();
      });
  for (const Candidate& c : offer.candidates)
    EXPECT_TRUE(std::isfinite(c.cost_us) && c.cost_us > 0) << to_string(p) << ' ' << c.config;
  return all;
}

void expect_launchable(const PersistentConfig& c, const Problem& p, const Device& device) {
  SCOPED_TRACE(to_string(p) + ' ' + c.name());
  EXPECT_LE(c.shared_bytes(), device.shared_per_block);
  EXPECT_GT(c.stages, stages_per_step(p.types));
  EXPECT_LE(c.stages, max_stages);
  EXPECT_LE(c.schedule.workers, device.resident_clusters.at(c.cluster.size()));
  EXPECT_TRUE(c.route.first().result.rows_aligned(16) && c.route.second().result.rows_aligned(16));
  if (p.types == Types::tf32 || p.types == Types::e4m3) {
    EXPECT_TRUE(c.route.second().k_major());
    EXPECT_NE(c.route.first().k_major(), c.route.a_in_registers);
  }
  const Variant& compiled = variants.at(c.variant);
  EXPECT_TRUE(c.tile_n <= compiled.tile_n && c.tile_n >= compiled.tile_n - max_trim &&
              c.tile_n % width_step == 0);
  if (c.tile_n != compiled.tile_n) {
    EXPECT_EQ(size_of(p.c().element), 2);
  }
  const int loaded_n = c.route.second().k_major() ? c.tile_n : round_up(c.tile_n, 64);
  EXPECT_GE(c.stage_bytes, (c.tile_m + loaded_n) * 128);
  EXPECT_EQ(c.stage_bytes % stage_alignment, 0);
  // The warpgroup that runs ahead needs stages which the other does not hold.
  EXPECT_LT(c.stagger(p.types) * stages_per_step(p.types), c.stages);
  if (c.pingpong) {
    EXPECT_LE(c.cooperative().shared_bytes(), device.shared_per_block);
    EXPECT_GT(c.cooperative().stages, c.cooperative().stagger(p.types));
    EXPECT_TRUE(can_fuse(p) && c.stores_by_tma(p) && c.schedule.shared_tiles == 0);
  }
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
    for (const PersistentConfig& config : configs(p, device)) {
      EXPECT_TRUE(names.insert(config.name()).second) << config.name();
      expect_launchable(config, p, device);
    }
    EXPECT_FALSE(names.empty()) << to_string(p);
  }
}

TEST(PersistentPlan, ScalesAndGroupsGetOnlyKernelsThatApplyThem) {
  std::mt19937 random(7);
  const auto size = [&] { return 16 + 16 * static_cast<int64_t>(random() % (2 << random() % 10)); };
  const Features all[] = {{{}, Scales::row},
                          {{}, Scales::tensor, true},
                          {{}, Scales::block},
                          {{}, Scales::block, false, 9},
                          {{}, Scales::row, false, 9},
                          {{}, Scales::tensor, true, 9},
                          {Epilogue::swiglu, {}, false, 200}};
  const Device device = testing::hopper_device();
  for (int i = 0; i < 100; ++i) {
    const Features& f = all[i % std::size(all)];
    const Types types = f.scales == Scales::none ? Types::bf16 : Types::e4m3;
    const Problem p = with_features(dense_problem(types, size(), size(), size(), false, true), f);
    std::set<std::string> names;
    for (const PersistentConfig& config : configs(p, device)) {
      EXPECT_TRUE(names.insert(config.name()).second) << config.name();
      expect_launchable(config, p, device);
      const Variant& compiled = variants.at(config.variant);
      EXPECT_EQ(compiled.grouped, f.groups != 0);
      EXPECT_EQ(in_each_step(compiled.scale_use), f.scales == Scales::block);
      EXPECT_EQ(compiled.scale_use == ScaleUse::none, f.scales == Scales::none);
      EXPECT_TRUE(f.fast_accum || !compiled.fast_accum);
      EXPECT_TRUE(compiled.scale_use != ScaleUse::by_row || config.tile_n % coarse_lines == 0);
      EXPECT_TRUE(f.groups == 0 ||
                  config.route.repack.workspace_bytes + config.schedule.workspace_bytes() == 0);
    }
    EXPECT_FALSE(names.empty()) << to_string(p);
  }
}

/// Runs every block's queue, as the kernel does.
void expect_each_step_of_each_tile_once(const PersistentConfig& c, const Problem& p) {
  SCOPED_TRACE(to_string(p) + ' ' + c.name());
  const ClusterSchedule schedule = c.cluster_schedule();
  const int64_t rows = c.route.transposed ? p.n : p.m;
  const int64_t cols = c.route.transposed ? p.m : p.n;
  std::set<std::tuple<int, int, int, int>> done;
  std::set<std::pair<int, int>> slots;
  for (int block = 0; block < c.schedule.workers * c.cluster.size(); ++block) {
    BlockQueue queue(schedule, block);
    do {
      BlockWork w{};
      ASSERT_TRUE(queue.next(schedule, w) && w.steps > 0);
      ASSERT_TRUE(w.row % c.tile_m == 0 && w.col % c.tile_n == 0 && w.batch < p.batch);
      ASSERT_LT(w.first_step + (w.steps - 1) * w.stride, c.schedule.k_steps);
      ASSERT_TRUE(w.slot < 0 || slots.emplace(w.slot, queue.rank).second);
      for (int i = 0; i < w.steps && w.row < rows && w.col < cols; ++i)
        ASSERT_TRUE(done.emplace(w.batch, w.row, w.col, w.first_step + i * w.stride).second);
    } while (!queue.empty(schedule));
  }
  EXPECT_EQ(done.size(),
            p.batch * ceil_div(rows, c.tile_m) * ceil_div(cols, c.tile_n) * c.schedule.k_steps);
}

void expect_opening_to_start_each_queue(const PersistentConfig& c) {
  const ClusterSchedule schedule = c.cluster_schedule();
  const Opening opening = plan_opening(schedule, c.stages);
  for (int block = 0; block < c.schedule.workers * c.cluster.size(); ++block) {
    BlockWork w{};
    BlockQueue(schedule, block).next(schedule, w);
    const Opening::OfBlock& own = opening.blocks[block];
    ASSERT_EQ(
        std::tuple(own.place[0] * c.tile_m, own.place[1] * c.tile_n, +own.batch, own.first_step,
                   +own.steps, opening.stride),
        std::tuple(w.row, w.col, w.batch, w.first_step, std::min(w.steps, c.stages), w.stride));
  }
}

TEST(PersistentPlan, AnOpeningHoldsTheFirstWorkOfEveryBlock) {
  std::mt19937 random(5);
  const auto size = [&] { return 8 + 8 * static_cast<int64_t>(random() % (2 << random() % 16)); };
  for (int i = 0; i < 100; ++i) {
    const Problem p =
        dense_problem(Types::bf16, size(), size(), size(), false, i % 2 != 0, i % 3 ? 1 : 300);
    for (const PersistentConfig& c : configs(p, testing::hopper_device())) {
      SCOPED_TRACE(to_string(p) + ' ' + c.name());
      expect_opening_to_start_each_queue(c);
    }
  }
}

TEST(PersistentPlan, SharersLieAlongARowOrDownAColumn) {
  // Rank 6 of a 4 x 2 cluster is in row 2 of column 1.
  const Sharers along(2, 4), down(4, 1), alone;
  EXPECT_EQ(std::tuple(along.count(), along.slice(6), +along.ranks(6)), std::tuple(2, 1, 0x44));
  EXPECT_EQ(std::tuple(down.count(), down.slice(6), +down.ranks(6)), std::tuple(4, 2, 0xf0));
  EXPECT_EQ(std::pair(alone.count(), alone.slice(6)), std::pair(1, 0));
}

TEST(PersistentPlan, TheBlocksQueuesCoverTheProblemOnce) {
  std::mt19937 random(4);
  const auto size = [&] { return 8 + 8 * static_cast<int64_t>(random() % (2 << random() % 8)); };
  for (int i = 0; i < 40; ++i) {
    const int64_t k = 8 * size() + (i % 8 < 4 ? 0 : 8);
    const Problem p =
        dense_problem(Types::bf16, size(), size(), k, i % 4 > 1, i % 2 != 0, 1 + i % 3 / 2);
    for (const PersistentConfig& config : configs(p, testing::hopper_device())) {
      if (random() % 8 == 0) expect_each_step_of_each_tile_once(config, p);
    }
  }
}

/// The first piece of work of the first block, in the first configuration with an even split.
BlockWork first_split_work(const Problem& p) {
  for (const PersistentConfig& c : configs(p, testing::hopper_device())) {
    if (c.splits != 2 || c.schedule.whole_tiles > 0) continue;
    const ClusterSchedule schedule = c.cluster_schedule();
    BlockWork work{};
    BlockQueue(schedule, 0).next(schedule, work);
    return work;
  }
  throw std::logic_error("nothing splits " + to_string(p));
}

TEST(PersistentPlan, ASplitTakesRangesOfKWhereStepsShareLines) {
  EXPECT_EQ(first_split_work(dense_problem(Types::bf16, 48, 4096, 65536)).stride, 2);
  EXPECT_EQ(first_split_work(dense_problem(Types::bf16, 48, 4096, 65544)).stride, 1);
  EXPECT_EQ(first_split_work(dense_problem(Types::bf16, 48, 4096, 65544, true)).stride, 2);
}

TEST(PersistentPlan, L2AddsOnlyToAnAlignedC) {
  const Problem plain = dense_problem(Types::bf16, 256, 256, 256);
  EXPECT_TRUE(l2_can_add(plain));
  EXPECT_FALSE(l2_can_add(with_epilogue(plain, Epilogue::bias)));
  EXPECT_FALSE(l2_can_add(dense_problem(Types::bf16, 256, 252, 256)));
  EXPECT_TRUE(l2_can_add(dense_problem(Types::f16_f32, 256, 252, 256)));
  EXPECT_FALSE(l2_can_add(dense_problem(Types::f16_f32, 256, 254, 256)));
}

PersistentConfig cheapest(const Problem& p, const Device& device) {
  return configs(p, device, Kernel::Bounds{SIZE_MAX}).at(0);
}

TEST(PersistentPlan, TheCostModelFollowsTheShapeAndTheDevice) {
  Device device = testing::hopper_device();
  const PersistentConfig large = cheapest(dense_problem(Types::bf16, 8000, 8000, 8000), device);
  EXPECT_GE(large.tile_m * large.tile_n, 128 * 256);
  EXPECT_EQ(cheapest(dense_problem(Types::bf16, 400, 400, 400), device).tile_m, 64);
  // 16 x 16 tiles of this width are two nearly full waves.
  EXPECT_EQ(cheapest(dense_problem(Types::bf16, 2048, 3584, 4096, false, true), device).tile_n,
            224);
  EXPECT_EQ(cheapest(dense_problem(Types::bf16, 2048, 3584, 4096, true, false), device).tile_n,
            224);
  EXPECT_GT(cheapest(dense_problem(Types::bf16, 200, 200, 100000), device).splits, 4);
  device.resident_clusters = {0, 20};
  EXPECT_LE(cheapest(dense_problem(Types::bf16, 8000, 8000, 8000), device).schedule.workers, 20);
}

TEST(PersistentPlan, PingpongHidesAnActivationWhereBlocksHaveSeveralTiles) {
  const Device device = testing::hopper_device();
  const auto gelu = [](int64_t m, int64_t n) {
    return with_epilogue(dense_problem(Types::bf16, m, n, 768, false, true), Epilogue::bias_gelu);
  };
  const auto offers_pingpong = [&](const Problem& p) {
    const std::vector<PersistentConfig> all = configs(p, device);
    for (const PersistentConfig& c : all) expect_launchable(c, p, device);
    return std::any_of(all.begin(), all.end(), std::mem_fn(&PersistentConfig::pingpong));
  };
  Problem large = gelu(8000, 3000);
  EXPECT_TRUE(offers_pingpong(large));
  EXPECT_TRUE(cheapest(large, device).pingpong);
  EXPECT_FALSE(offers_pingpong(gelu(512, 768)));
  EXPECT_FALSE(offers_pingpong(dense_problem(Types::bf16, 8000, 3004, 768)));
  large.adds_c = true;
  EXPECT_FALSE(offers_pingpong(large));
}

TEST(PersistentPlan, OverlapsThePreviousKernelUnlessMemoryCouldSufferFromIt) {
  const auto overlaps = [](int64_t m, int64_t n, int64_t k, const std::string& name) {
    const Problem p = dense_problem(Types::bf16, m, n, k, false, true);
    for (const PersistentConfig& c : configs(p, testing::hopper_device())) {
      if (c.name() == name) return c.overlaps_previous;
    }
    throw std::logic_error("nothing is called " + name);
  };
  EXPECT_TRUE(overlaps(256, 256, 256, "64x64"));
  EXPECT_TRUE(overlaps(2048, 2048, 2048, "128x256"));
  EXPECT_TRUE(overlaps(16, 8192, 8192, "64x64_share1x2"));
  EXPECT_FALSE(overlaps(16, 8192, 8192, "64x64"));
  EXPECT_FALSE(overlaps(16, 10240, 8192, "128x128_share1x2"));
}

TEST(PersistentPlan, AnOpeningPrefetchesOnlyAnOperandThatNoTilesShare) {
  const auto prefetched = [](int64_t m, int64_t n) {
    const TileSchedule tiles =
        make_schedule(dense_problem(Types::bf16, m, n, 512), {64, 64, 64}, 132).value();
    const Opening opening = plan_opening({tiles, {}, 1, false}, 4);
    return std::pair(opening.prefetches[0], opening.prefetches[1]);
  };
  EXPECT_EQ(prefetched(16, 4096), std::pair(false, true));
  EXPECT_EQ(prefetched(4096, 64), std::pair(true, false));
  EXPECT_EQ(prefetched(128, 128), std::pair(false, false));
}

TEST(PersistentPlan, TmaLoadsOnlyScalesThatLieSideBySideInAlignedRows) {
  const auto pitch = [](int64_t m, int64_t k, ScaleSteps steps, int alignment = 16) {
    Problem p = with_scales(dense_problem(Types::e4m3, m, 256, k, false, true), Scales::block);
    p.scale_a_steps = steps;
    const std::optional<Storage> rows = as_tma_rows(p.scale_a(), alignment);
    return rows ? rows->ld : 0;
  };
  EXPECT_EQ(pitch(100, 512, {1, 100}), 100);
  EXPECT_EQ(pitch(101, 512, {1, 104}), 104);
  EXPECT_EQ(pitch(101, 128, {1, 0}), 104);
  EXPECT_EQ(pitch(1, 512, {0, 4}), 4);
  EXPECT_EQ(pitch(101, 512, {1, 101}), 0);
  EXPECT_EQ(pitch(100, 512, {1, 100}, 8), 0);
  EXPECT_EQ(pitch(100, 512, {4, 1}), 0);
  EXPECT_EQ(pitch(100, 512, {1, 4}), 0);
}

TEST(PersistentPlan, DeclinesWhatTmaCannotAddress) {
  const Problem tall = dense_problem(Types::bf16, int64_t{1} << 31, 8, 8);
  EXPECT_TRUE(configs(tall, testing::hopper_device()).empty());
}

}  // namespace
}  // namespace gemm::hopper
