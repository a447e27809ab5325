// Seeded properties of the tile schedule and of the repacking plan.
#include "device/tile_schedule.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <tuple>
#include <vector>

#include "device/repack.hpp"

namespace gemm {
namespace {

TEST(Divisor, AgreesWithDivision) {
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const int divisor = std::max(1, static_cast<int>(random() >> (1 + i % 31)));
    const int dividend = i % 7 == 0 ? INT32_MAX : static_cast<int>(random() >> (1 + i % 29));
    ASSERT_EQ(Divisor(divisor).divide(dividend), dividend / divisor) << dividend << '/' << divisor;
  }
}

void expect_every_step_once(const TileSchedule& s) {
  std::vector<int> next_step(s.whole_tiles + s.shared_tiles, 0);
  std::vector<int> parts(s.shared_tiles, 0);
  std::set<int> slots;
  for (int worker = 0; worker < s.workers; ++worker) {
    WorkQueue queue(s, worker);
    Work work{};
    ASSERT_TRUE(queue.next(s, work)) << "a worker without work";
    do {
      ASSERT_EQ(work.k_begin, next_step.at(work.tile));
      ASSERT_LT(work.k_begin, work.k_end);
      next_step[work.tile] = work.k_end;
      const int shared = work.tile - s.whole_tiles;
      ASSERT_EQ(work.slot >= 0, shared >= 0);
      if (shared < 0) continue;
      ASSERT_EQ(work.slot, s.first_worker(shared) + parts[shared]++ + shared);
      ASSERT_TRUE(slots.insert(work.slot).second);
      ASSERT_LE(s.slot_offset(work.slot + 1) * sizeof(float), s.workspace_bytes());
    } while (queue.next(s, work));
  }
  for (const int steps : next_step) ASSERT_EQ(steps, s.k_steps);
  for (int shared = 0; shared < s.shared_tiles; ++shared) {
    ASSERT_EQ(parts[shared], s.last_worker(shared) - s.first_worker(shared) + 1);
  }
}

void expect_every_tile_once(const TileSchedule& s, const Problem& p) {
  std::set<std::tuple<int, int, int>> places;
  for (int tile = 0; tile < s.whole_tiles + s.shared_tiles; ++tile) {
    const TilePlace at = s.locate(tile);
    ASSERT_TRUE(at.batch < p.batch && at.row * s.size.m < p.m && at.col >= 0 &&
                at.col * s.size.n < p.n);
    places.emplace(at.batch, at.row, at.col);
  }
  EXPECT_EQ(places.size(), p.batch * ceil_div(p.m, s.size.m) * ceil_div(p.n, s.size.n));
}

TEST(TileSchedule, CoversTheProductExactlyOnce) {
  std::mt19937 random(2);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  int with_shared_tiles = 0;
  for (int i = 0; i < 2000; ++i) {
    const Problem p =
        dense_problem(Types::f32, up_to(90), up_to(50), up_to(300), false, false, up_to(2));
    const int workers = up_to(140);
    const auto schedule = make_schedule(p, {8, 8, 8}, workers, i % 5, up_to(5));
    if (!schedule) continue;
    SCOPED_TRACE(to_string(p) + " on " + std::to_string(workers) + " with " +
                 std::to_string(i % 5));
    ASSERT_LE(schedule->workers, workers);
    expect_every_step_once(*schedule);
    expect_every_tile_once(*schedule, p);
    with_shared_tiles += schedule->shared_tiles > 0 ? 1 : 0;
  }
  EXPECT_GT(with_shared_tiles, 500);
}

TEST(TileSchedule, RefusesCountsThatOverflow) {
  EXPECT_FALSE(make_schedule(dense_problem(Types::f32, 1 << 24, 1 << 24, 1), {8, 8, 8}, 132));
}

TEST(Repack, AlignsOnlyWhatNeedsItAndKeepsCopiesApart) {
  Problem p = dense_problem(Types::bf16, 100, 131, 72);
  const auto plan = [&] { return plan_repack(p, align_if_needed(p.a()), align_if_needed(p.b())); };
  EXPECT_EQ(plan().a.repacking, Repacking::none);
  EXPECT_EQ(plan().workspace_bytes, 72 * 192 * 2);
  p.align_a = 2;
  EXPECT_TRUE(plan().a.result.rows_aligned(128));
  EXPECT_GE(plan().b.offset, plan().a.result.span() * 2);
}

TEST(Repack, CopiesAnOperandThatABatchSharesOnce) {
  Problem p = dense_problem(Types::f32, 8, 64, 65, false, false, 100);
  p.stride_b = 0;
  const Repack repack = plan_repack(p, Repacking::none, Repacking::split);
  EXPECT_EQ(repack.b.result.rows, 2 * split_block * bf16_parts);
  EXPECT_EQ(repack.workspace_bytes, repack.b.result.rows * 64 * 2);
}

}  // namespace
}  // namespace gemm
