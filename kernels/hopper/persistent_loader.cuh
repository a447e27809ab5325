// A producer warp of wgmma_persistent: it loads one operand of each of its block's tiles.
#pragma once

#include "device/launch.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/producer.cuh"
#include "hopper/stores.hpp"

namespace gemm::hopper {

template <class Tile, class Loop, Stores stores, class Out>
class Loader {
 public:
  /// One warp cannot issue loads as fast as a small tile uses them, so there two warps load A and
  /// two load B, taking turns.
  static constexpr int turns = Tile::m * Tile::n <= 128 * 128 ? 2 : 1;

  /// Locates the first tile, which it can do while the consumers set up the barriers.
  __device__ Loader(const PersistentParams<Out>& p, StageRing ring, uint32_t stages, int warp)
      : p_(p),
        ring_(ring),
        loads_b_(warp % 2 != 0),
        load_(p.loads[warp % 2]),
        queue_(p.schedule, static_cast<int>(blockIdx.x), may_split(stores)),
        target_(stages + (loads_b_ ? Tile::a_bytes : 0)),
        turn_(warp / 2) {
    // Ranks run down the cluster's columns. A is shared along a row of blocks, B down a column.
    const int height = p.schedule.cluster.m;
    const int ranks =
        loads_b_ ? ((1 << height) - 1) << queue_.col * height : p.first_row_ranks << queue_.row;
    sharing_ = {loads_b_ ? queue_.row : queue_.col, static_cast<uint16_t>(ranks)};
    queue_.next(p.schedule, work_);
  }

  __device__ __forceinline__ void run() {
    if (turn_ >= turns) return;
    if (turn_ != 0) ring_.advance();
    const Loop loop(p_);
    if (p_.repacked) wait_for_previous_kernel();
    // Every other tile runs backwards along K, starting with what the last one left in L2.
    bool backwards = false;
    do {
      load(loop, backwards);
      if constexpr (sizeof(Out) != 2 || stores != Stores::fused) prefetch_c();
      backwards = !backwards;
    } while (queue_.next(p_.schedule, work_));
    if (p_.schedule.cluster.sharers() > 1 && turn_ == 0) ring_.drain();
  }

 private:
  __device__ __forceinline__ void load(const Loop& loop, bool backwards) {
    const int per_step = loop.stages_per_step();
    const int count = work_.steps * per_step;
    const Producer producer(load_, target_, p_.stage_bytes, loads_b_ ? work_.col : work_.row,
                            work_.batch, sharing_);
    int i = turn_;
#pragma unroll 1
    for (; i < count; i += turns) {
      const int taken = loop.step_of(i);
      const int step =
          work_.first_step + work_.stride * (backwards ? work_.steps - 1 - taken : taken);
      const int part = i - taken * per_step;
      const int parts = loads_b_ || Loop::stages_of_a() == 0 ? per_step : Loop::stages_of_a();
      if (Loop::stages_of_a() == 0 || part < parts) {
        producer.load(ring_, step * parts + part);
      } else {
        Producer::pass(ring_);
      }
      if constexpr (turns == 2) ring_.advance();
    }
    turn_ = i - count;
  }

  /// The consumers are a ring's length behind, which gives C the time to arrive.
  __device__ __forceinline__ void prefetch_c() const {
    if (loads_b_ || turn_ != 0 || (may_split(stores) && work_.slot >= 0)) return;
    BoxOrigin at{p_.to.transposed ? work_.row : work_.col, p_.to.transposed ? work_.col : work_.row,
                 work_.batch};
#pragma unroll 1
    for (int i = 0; i < p_.c_boxes; ++i, at.col += row_bytes / sizeof(Out)) {
      if (elect_one()) tma_prefetch(p_.c_map, at);
      __syncwarp();
    }
  }

  const PersistentParams<Out>& p_;
  StageRing ring_;
  bool loads_b_;
  const TileLoad& load_;
  BlockQueue queue_;
  uint32_t target_;
  Sharing sharing_;
  BlockWork work_{};
  int turn_;  // the stages from the start of `work_` to this warp's first
};

}  // namespace gemm::hopper
