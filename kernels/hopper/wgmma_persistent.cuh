// One block stays on each SM and works through a queue of tiles, so the producers load the next
// tile while the consumers finish this one, and its outputs leave during the next one's steps.
// Blocks of a cluster multicast the operands they share. Limited by the tensor cores and the power
// they draw.
#pragma once

#include "device/launch.cuh"
#include "hopper/block_queue.hpp"
#include "hopper/cluster_reduce.cuh"
#include "hopper/main_loop.cuh"
#include "hopper/persistent_plan.hpp"
#include "hopper/producer.cuh"
#include "hopper/staged_store.cuh"
#include "hopper/stagger.cuh"

namespace gemm::hopper {

template <class Out>
struct PersistentParams {
  TileLoad loads[2];
  CUtensorMap c_map;
  Destination<Out> to;
  ClusterSchedule schedule;
  float* partials;
  int stages, stage_bytes;
  int staging_offset, barrier_offset;  // in shared memory, from the first stage
  int stagger;                         // in steps
  int first_row_ranks;                 // the mask of the cluster's blocks in row 0
  bool repacked, reduced;              // whether another kernel comes before it, and after it
};

template <class Tile>
inline constexpr int persistent_threads = (Tile::consumers + 1) * warpgroup_threads;

/// Every thread calls it once: it waits until the ring's barriers, and with multicast those of the
/// whole cluster, are ready.
template <class Tile>
__device__ __forceinline__ void meet(const ClusterShape& cluster) {
  if (cluster.sharers() == 1) return wait_at<persistent_threads<Tile>>(ring_ready);
  cluster_arrive_relaxed();
  cluster_wait();
}

/// Run by each producer warp. One warp cannot issue loads as fast as a small tile uses them, so
/// there two warps load A and two load B, taking turns. The first tile is located while the
/// consumers set up the barriers.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ void produce(const PersistentParams<Out>& p, StageRing ring,
                                        uint32_t stages, int warp) {
  constexpr int turns = Tile::m * Tile::n <= 128 * 128 ? 2 : 1;
  const bool loads_b = warp % 2 != 0;
  const TileLoad& load = p.loads[warp % 2];

  BlockQueue queue(p.schedule, static_cast<int>(blockIdx.x));
  // Ranks run down the cluster's columns. A is shared along a row of blocks, B down a column.
  const int ranks = loads_b ? ((1 << p.schedule.cluster.m) - 1) << queue.col * p.schedule.cluster.m
                            : p.first_row_ranks << queue.row;
  const Sharing sharing{loads_b ? queue.row : queue.col, static_cast<uint16_t>(ranks)};
  const uint32_t target = stages + (loads_b ? Tile::a_bytes : 0);
  BlockWork work{};
  queue.next(p.schedule, work);
  meet<Tile>(p.schedule.cluster);
  if (warp >= 2 * turns) return;
  if (p.repacked) wait_for_previous_kernel();
  int k_offset = warp / 2;  // from the start of a piece of work to this warp's first turn in it
  if (k_offset != 0) ring.advance();
  // Every other tile runs backwards along K, starting with what the last one left in L2.
  bool backwards = false;
  do {
    constexpr int per_step = Loop::stages_per_step;
    const int count = work.steps * per_step;
    const Producer producer(load, target, p.stage_bytes, loads_b ? work.col : work.row, work.batch,
                            sharing);
    int i = k_offset;
#pragma unroll 1
    for (; i < count; i += turns) {
      const int step = work.first_step +
                       work.stride * (backwards ? work.steps - 1 - i / per_step : i / per_step);
      producer.load(ring, step * per_step + i % per_step);
      if constexpr (turns == 2) ring.advance();
    }
    k_offset = i - count;
    backwards = !backwards;
  } while (queue.next(p.schedule, work));

  if (p.schedule.cluster.sharers() > 1 && k_offset == 0) ring.drain();
}

template <class Tile, class Loop, bool plain, class Out>
__device__ __forceinline__ auto make_store(const PersistentParams<Out>& p, uint32_t buffers,
                                           int warp) {
  if constexpr (sizeof(Out) == 2) {
    return StagedStore<Out, Tile::n, plain>(p.to, p.c_map, buffers, warp);
  } else {
    return ImmediateStore<Loop::paired_rows, Out>{p.to, warp};
  }
}

/// Run by each consumer warp; `warp` counts those alone.
template <class Tile, class Loop, bool plain, class Out>
__device__ __forceinline__ void consume(const PersistentParams<Out>& p, StageRing ring,
                                        uint32_t stages, int warp) {
  // The largest tile has the registers for held outputs only without the other ways to store.
  constexpr bool overlaps =
      Loop::template can_hold<Tile> && (plain || Tile::m * Tile::n <= 128 * 256);
  constexpr bool staggers = Loop::staggers && Tile::consumers == 2 && Tile::n > 128;
  const Destination<Out>& to = p.to;
  const int width = sizeof(Out) == 2 ? to.width : Tile::n;
  const uint32_t staging = stages + p.staging_offset;
  const StageOperands operands = stage_operands<Tile>(stages, warp / 4, p.loads[0], p.loads[1],
                                                      p.stage_bytes, Tile::n - width);
  auto store = make_store<Tile, Loop, plain>(p, staging, warp);
  BlockQueue queue(p.schedule, static_cast<int>(blockIdx.x));
  BlockWork next{};
  queue.next(p.schedule, next);
  for (bool last = false; !last;) {
    const BlockWork work = next;
    const BoxOrigin tile{work.col, work.row, work.batch};
    last = queue.empty(p.schedule);
    store.prefetch(tile);
    __syncwarp();
    const Stagger stagger(staggers && last ? min(p.stagger, work.steps - 1) : 0, warp);
    typename Tile::Sums sums;
    Loop::template run<Tile>(sums, ring, operands, work.steps, [&](int steps_left) {
      const bool busy = overlaps && store.work_beside(tile);
      const int pause = stagger.after_step(steps_left);
      if (overlaps && steps_left == 0 && !last) queue.next(p.schedule, next);
      return busy ? steps_left - 1 : pause;
    });
    if constexpr (overlaps) store.store_rest();
    const int row = warp * warp_rows;
    const int cols = tile.row + row < to.rows ? min(width, to.cols - tile.col) : 0;
    if (!plain && p.schedule.cluster.k > 1 &&
        !reduce_in_cluster(sums, cols, stages, ring.spare_barrier(warp), p.schedule.blocks,
                           queue.rank, warp))
      return;
    if (plain || work.slot < 0) {
      store.hold(sums, tile, !overlaps || last);
      if constexpr (!overlaps) {
        store.store_rest();
        store.drop();
      }
    } else {
      const TileSchedule& tiles = p.schedule.tiles;
      float* first = p.partials + tiles.slot_offset(work.slot) +
                     (queue.row * Tile::m + row) * tiles.size.n + queue.col * width;
      store_partial<Loop::paired_rows>(first, tiles.size.n, to.rows - tile.row - row, cols, sums,
                                       staging + warp * staging_bytes_per_warp);
    }
    if (!overlaps && !last) queue.next(p.schedule, next);
    // Without it, ptxas takes the loop for divergent and leaves the uniform registers unused.
    __syncwarp();
  }
  if constexpr (overlaps) store.store_rest();
  store.finish();
}

/// A `plain` kernel only stores whole tiles by TMA with a beta of 0. In half the code, its
/// instructions arrive sooner, which is worth a few tenths of a microsecond.
template <class Tile, class Loop, class Out, bool plain = false>
__global__ void __launch_bounds__(persistent_threads<Tile>, 1)
    wgmma_persistent(const __grid_constant__ PersistentParams<Out> p) {
  constexpr bool trades_registers = Tile::consumers >= 2 && Tile::n >= 128;
  if (threadIdx.x == 0) {
    prefetch_map(p.loads[0].map);
    prefetch_map(p.loads[1].map);
  }
  const int warp = warp_index();
  const uint32_t stages = aligned_shared_memory();
  const int sharers = p.schedule.cluster.sharers();
  const StageRing ring(stages + p.barrier_offset, p.stages, sharers,
                       sharers > 1 ? 0 : cluster_rank());

  // The masks tell ptxas the numbers' range, which saves signed divisions.
  if (warp < 4) {
    if constexpr (trades_registers) give_up_registers<Tile::consumers == 2 ? 40 : 32>();
    produce<Tile, Loop>(p, ring, stages, warp & 3);
  } else {
    if (warp < 8 && elect_one()) ring.init<4>(2, Tile::consumers * 4, warp - 4);
    __syncwarp();
    meet<Tile>(p.schedule.cluster);
    if (p.reduced) let_next_kernel_start();
    if (warp == 4 && p.to.by_tma && elect_one()) prefetch_map(p.c_map);
    __syncwarp();
    if constexpr (trades_registers) claim_registers<Tile::consumers == 2 ? 232 : 160>();
    consume<Tile, Loop, plain>(p, ring, stages, (warp - 4) & 15);
  }
}

}  // namespace gemm::hopper
