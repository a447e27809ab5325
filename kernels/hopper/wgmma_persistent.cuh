// One block stays on each SM and works through a queue of tiles, so the producers load the next
// tile while the consumers finish this one, and its outputs leave during the next one's steps.
// Blocks of a cluster multicast the operands they share. Limited by the tensor cores and the power
// they draw.
#pragma once

#include "device/launch.cuh"
#include "hopper/cluster_reduce.cuh"
#include "hopper/main_loop.cuh"
#include "hopper/persistent_plan.hpp"
#include "hopper/producer.cuh"
#include "hopper/staged_store.cuh"

namespace gemm::hopper {

template <class Out>
struct PersistentParams {
  TileLoad loads[2];
  CUtensorMap c_map;
  Output<Out> out;
  TileSchedule schedule;
  float* partials;
  ClusterShape cluster;
  Divisor cluster_size, cluster_rows;
  int stages, epilogue_bytes;
  int first_row_ranks;  // the mask of the cluster's blocks in row 0
  bool c_by_tma, transposed, repacked;
};

/// A block's place in its cluster, and its share of the cluster's work.
template <class Tile>
class BlockQueue {
 public:
  template <class Params>
  __device__ explicit BlockQueue(const Params& p)
      : BlockQueue(p, p.cluster_size.divide(static_cast<int>(blockIdx.x))) {}

  template <class Params>
  __device__ bool next(const Params& p, Work& work, BoxOrigin& tile) {
    if (!queue_.next(p.schedule, work)) return false;
    const TilePlace place = p.schedule.locate(work.tile);
    tile = {place.col * p.schedule.size.n + col * Tile::n,
            place.row * p.schedule.size.m + row * Tile::m, place.batch};
    if (p.cluster.k > 1) {
      const int span = p.cluster_size.divide(work.k_end + p.cluster.k - 1);
      work.k_begin = rank * span;
      work.k_end = min(work.k_end, work.k_begin + span);
    }
    return true;
  }

  int rank, col, row;

 private:
  template <class Params>
  __device__ BlockQueue(const Params& p, int worker)
      : rank(static_cast<int>(blockIdx.x) - worker * p.cluster_size.value()),
        col(p.cluster.k > 1 ? 0 : p.cluster_rows.divide(rank)),
        row(p.cluster.k > 1 ? 0 : rank - col * p.cluster.m),
        queue_(p.schedule, worker) {}

  WorkQueue queue_;
};

template <class Tile>
inline constexpr int persistent_threads = (Tile::consumers + 1) * warpgroup_threads;

/// Every thread calls it once: it waits until the ring's barriers, and with multicast those of the
/// whole cluster, are ready. For a cluster split it also opens reduce_in_cluster's first phase.
template <class Tile>
__device__ __forceinline__ void meet(const ClusterShape& cluster) {
  if (cluster.size() > 1) cluster_arrive_relaxed();
  if (cluster.m * cluster.n > 1) return cluster_wait();
  asm volatile("barrier.sync 1, %0;" ::"n"(persistent_threads<Tile>) : "memory");
}

/// Run by each producer warp. One thread cannot issue loads as fast as a small tile uses them, so
/// there two warps load A and two load B, taking turns. The first tile is located while the
/// consumers set up the barriers.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ void produce(const PersistentParams<Out>& p, StageRing ring,
                                        uint32_t stages, int warp) {
  constexpr int turns = Tile::m * Tile::n <= 128 * 128 ? 2 : 1;
  const bool loads_b = warp % 2 != 0;
  const TileLoad& load = p.loads[warp % 2];
  if (elect_one()) prefetch_map(load.map);
  BlockQueue<Tile> queue(p);
  // Ranks run down the cluster's columns. A is shared along a row of blocks, B down a column.
  const int ranks = loads_b ? ((1 << p.cluster.m) - 1) << queue.col * p.cluster.m
                            : p.first_row_ranks << queue.row;
  const Sharing sharing{loads_b ? queue.row : queue.col, static_cast<uint16_t>(ranks)};
  const uint32_t target = stages + (loads_b ? Tile::a_bytes : 0);
  Work work{};
  BoxOrigin tile{};
  queue.next(p, work, tile);
  meet<Tile>(p.cluster);
  if (warp >= 2 * turns || !elect_one()) return;
  if (p.repacked) wait_for_previous_kernel();
  int k_offset = warp / 2;  // from the start of a piece of work to this warp's first turn in it
  if (k_offset != 0) ring.advance();
  // Every other tile runs backwards along K, starting with what the last one left in L2.
  bool backwards = false;
  do {
    constexpr int per_step = Loop::stages_per_step;
    const int count = (work.k_end - work.k_begin) * per_step;
    int i = k_offset;
#pragma unroll 1
    for (; i < count; i += turns) {
      const int step = backwards ? work.k_end - 1 - i / per_step : work.k_begin + i / per_step;
      load_stage<Tile::stage_bytes>(ring, load, target, loads_b ? tile.col : tile.row,
                                    step * per_step + i % per_step, tile.batch, sharing);
      if constexpr (turns == 2) ring.advance();
    }
    k_offset = i - count;
    backwards = !backwards;
  } while (queue.next(p, work, tile));

  if (p.cluster.m * p.cluster.n > 1 && k_offset == 0) ring.drain();
}

/// The epilogue for FP32 outputs, which are too large to hold: nothing is left for later.
template <class Loop, class Out>
struct ImmediateStore {
  const Output<Out>& out;
  bool transposed;

  __device__ void prefetch(BoxOrigin /*at*/) const {}
  __device__ void store_next() const {}
  __device__ void store_rest() const {}
  __device__ void finish() const {}

  template <int count>
  __device__ void hold(const float (&sums)[count], BoxOrigin at) const {
    if constexpr (Loop::paired_rows) {
      if (transposed)
        return store_fragment<true, true>(out.of_batch(at.batch), at.row, at.col, sums);
    }
    store_fragment<Loop::paired_rows, false>(out.of_batch(at.batch), at.row, at.col, sums);
  }
};

template <class Tile, class Loop, class Out>
__device__ __forceinline__ auto make_store(const PersistentParams<Out>& p, uint32_t buffers) {
  if constexpr (sizeof(Out) == 2) {
    return StagedStore<Out, Tile::n>(p.out, p.c_by_tma ? &p.c_map : nullptr, buffers);
  } else {
    return ImmediateStore<Loop, Out>{p.out, p.transposed};
  }
}

/// Run by each consumer warp; `warp` counts those alone.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ void consume(const PersistentParams<Out>& p, StageRing ring,
                                        uint32_t stages, int warp) {
  constexpr bool overlaps = Tile::n <= Loop::max_held_cols;
  const uint32_t epilogue = stages + p.stages * Tile::stage_bytes;
  const StageOperands operands = stage_operands<Tile>(stages, warp / 4, p.loads[0], p.loads[1]);
  const uint32_t buffers = epilogue + warp * staging_bytes_per_warp;
  auto store = make_store<Tile, Loop>(p, buffers);
  BlockQueue<Tile> queue(p);
  Work work{};
  BoxOrigin tile{};
  while (queue.next(p, work, tile)) {
    const BoxOrigin own{tile.col, tile.row + warp * warp_rows, tile.batch};
    store.prefetch(own);
    __syncwarp();
    typename Tile::Sums sums;
    Loop::template run<Tile>(sums, ring, operands, work.k_end - work.k_begin, [&] {
      if constexpr (overlaps) store.store_next();
    });
    if constexpr (overlaps) store.store_rest();
    if constexpr (Tile::m * Tile::n <= max_cluster_split_outputs) {
      if (p.cluster.k > 1) {
        return reduce_in_cluster<Tile, Loop::paired_rows>(
            sums, p.out, Loop::paired_rows && p.transposed, tile, epilogue, p.cluster_size,
            queue.rank, warp);
      }
    }
    if (work.slot < 0) {
      store.hold(sums, own);
      if constexpr (!overlaps) store.store_rest();
    } else {
      const int pitch = p.schedule.size.n;
      float* first = p.partials + p.schedule.slot_offset(work.slot) +
                     (queue.row * Tile::m + warp * warp_rows) * pitch + queue.col * Tile::n;
      store_partial<Loop::paired_rows>(
          first, pitch, static_cast<int>(p.transposed ? p.out.n : p.out.m) - own.row,
          static_cast<int>(p.transposed ? p.out.m : p.out.n) - own.col, sums, buffers);
    }
    // Without it, ptxas takes the loop for divergent and leaves the uniform registers unused.
    __syncwarp();
  }
  if constexpr (overlaps) store.store_rest();
  store.finish();
}

template <class Tile, class Loop, class Out>
__global__ void __launch_bounds__(persistent_threads<Tile>, 1)
    wgmma_persistent(const __grid_constant__ PersistentParams<Out> p) {
  constexpr bool trades_registers = Tile::consumers == 2 && Tile::n >= 128;
  const int warp = warp_index();
  const uint32_t stages = aligned_shared_memory();
  const int sharers = p.cluster.m * p.cluster.n;
  const StageRing ring(stages + p.stages * Tile::stage_bytes + p.epilogue_bytes, p.stages, sharers,
                       sharers > 1 ? 0 : cluster_rank());

  if (warp < 4) {
    if constexpr (trades_registers) give_up_registers<40>();
    produce<Tile, Loop>(p, ring, stages, warp);
    if (p.cluster.k > 1) {
      __syncwarp();
      cluster_wait();
      cluster_arrive_relaxed();
      cluster_wait();
    }
  } else {
    if (warp < 8 && elect_one()) ring.init<4>(2, Tile::consumers * 4, warp - 4);
    __syncwarp();
    meet<Tile>(p.cluster);
    if (warp == 4 && p.c_by_tma && elect_one()) prefetch_map(p.c_map);
    __syncwarp();
    if constexpr (trades_registers) claim_registers<232>();
    consume<Tile, Loop>(p, ring, stages, warp - 4);
  }
}

}  // namespace gemm::hopper
