// A consumer warp of wgmma_persistent in the ping-pong schedule. Each of the two warpgroups takes
// every other tile whole, so that one finishes its outputs while the other has the tensor cores.
// They pass on the turn at the tensor cores, and one set of staging buffers.
#pragma once

#include "device/launch.cuh"
#include "hopper/main_loop.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/staged_store.cuh"

namespace gemm::hopper {

template <class Tile, class Loop, class Out>
class PingpongConsumer {
 public:
  /// `warp` counts the consumers alone.
  __device__ PingpongConsumer(const PersistentParams<Out>& p, StageRing ring, uint32_t stages,
                              int warp)
      : p_(p),
        loop_(p),
        ring_(ring),
        side_(warp / 4),
        warp_(warp % 4),
        operands_(stage_operands<Tile>(stages, 0, p.loads[0], p.loads[1], p.stage_bytes,
                                       Tile::n - p.to.width)),
        store_(p, stages + p.stages * p.stage_bytes, {}, warp_),
        queue_(queue_of<Tile, Loop>(p, false)) {}

  __device__ __forceinline__ void run() {
    BlockWork work = queue_.first(p_.schedule);
    wait_and_let_next_start();
    if (Loop::grouped && work.steps == 0) return;
    bool follows = side_ == 1;
    if (follows && !pass_over(work)) return;
    do {
      const bool last = queue_.empty(p_.schedule);
      float sums[Tile::consumers * slab_sums];
      begin(work, 0);
      if (follows) wait_at<both>(first_turn_barrier + side_);
      compute(sums, work.steps, last);
      if (follows) wait_at<both>(first_staging_barrier + side_);
      finish(sums, work, last);
      if (last) return;
      arrive_at<both>(first_staging_barrier + 1 - side_);
      follows = true;
      queue_.next(p_.schedule, work);
    } while (pass_over(work));
  }

 private:
  static constexpr int both = 2 * warpgroup_threads;
  /// The rows that one wgmma computes.
  using Slab = BlockTile<warpgroup_rows, Tile::n>;
  static constexpr int slab_sums = Tile::n / 2;

  /// From the other warpgroup's tile to the next, if there is one.
  __device__ __forceinline__ bool pass_over(BlockWork& work) {
    ring_.skip(work.steps, p_.ring_length);
    return queue_.next(p_.schedule, work);
  }

  static __device__ BoxOrigin origin(const BlockWork& work, int slab, int warp = 0) {
    return {work.col, work.row + slab * Slab::m + warp * warp_rows, work.batch};
  }

  __device__ __forceinline__ void begin(const BlockWork& work, int slab) {
    loop_.template begin<Slab>(origin(work, slab, warp_), work.group);
    store_.begin(origin(work, slab), work.steps, true);
    __syncwarp();
  }

  template <class Sums>
  __device__ __forceinline__ void compute(Sums& sums, int steps, bool last) {
    loop_.template run<Tile>(sums, ring_, operands_, steps, [&](int steps_left, const auto&) {
      if (steps_left == 0 && !last) arrive_at<both>(first_turn_barrier + 1 - side_);
      return 0;
    });
  }

  template <class Sums>
  __device__ __forceinline__ void finish(Sums& sums, const BlockWork& work, bool last) {
    if constexpr (Loop::grouped) store_.end_rows_at(work.group_end);
    auto& first = reinterpret_cast<typename Slab::Sums&>(sums);
#pragma unroll 1
    for (int slab = 0;; ++slab) {
      loop_.unscale(first, origin(work, slab, warp_));
      store_.take(first, origin(work, slab), last);
      if (slab == 1) break;
      begin(work, 1);
#pragma unroll
      for (int i = 0; i < slab_sums; ++i) first[i] = sums[slab_sums + i];
    }
    store_.end();
    __syncwarp();
  }

  const PersistentParams<Out>& p_;
  Loop loop_;
  StageRing ring_;
  int side_, warp_;
  StageOperands operands_;
  StagedStore<Slab, Stores::pingpong, false, Loop::grouped, Out> store_;
  decltype(queue_of<Tile, Loop>(p_, false)) queue_;
};

}  // namespace gemm::hopper
