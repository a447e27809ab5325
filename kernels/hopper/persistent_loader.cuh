// The producers of wgmma_persistent. Each is one warp, and loads one operand.
#pragma once

#include "device/launch.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/producer.cuh"
#include "hopper/stores.hpp"

namespace gemm::hopper {

/// Where operand 0 or 1 lies in stage 0.
template <class Tile>
__device__ __forceinline__ uint32_t operand_target(uint32_t stages, int operand) {
  return stages + operand * Tile::a_bytes;
}

/// Issues the loads of the block's Opening. A whole warp calls it, and calls `wait_for_ring` as
/// late as it can.
template <class Tile, class Out, class Wait>
__device__ __forceinline__ void open_ring(const PersistentParams<Out>& p, const StageRing& ring,
                                          uint32_t stages, int operand, const Wait& wait_for_ring) {
  const Opening::OfBlock& own = p.opening.blocks[blockIdx.x];
  const TileLoad& load = p.loads[operand];
  const Producer producer(load, operand_target<Tile>(stages, operand), p.stage_bytes,
                          own.place[operand] * load.extent, own.batch, cluster_rank());
  const int steps = own.steps;
  const auto issue = [&](auto multicast) {
    int stage = 0;
#pragma unroll 1
    do {
      producer.issue<decltype(multicast)::value>(stage, ring.full(stage),
                                                 own.first_step + stage * p.opening.stride);
    } while (++stage < steps);
  };
  // It never is, but the test makes ptxas fetch the parameters before the wait, and not after it.
  if (producer.bytes() == 0) return;
  // The previous kernel may still write the operand, but L2 would see that.
  if (p.opening.prefetches[operand] && elect_one()) {
    constexpr int prefetched_steps = 3;
#pragma unroll 1
    for (int i = 0; i < min(steps, prefetched_steps); ++i)
      producer.prefetch(own.first_step + i * p.opening.stride);
  }
  __syncwarp();
  wait_for_ring();
  if (steps == 0) return;
  wait_for_previous_kernel();
  if (!elect_one()) return;
  load.sharers.bits == 0 ? issue(std::false_type{}) : issue(std::true_type{});
}

/// Issues all other loads.
template <class Tile, class Loop, Stores stores, class Out>
class Loader {
 public:
  __device__ Loader(const PersistentParams<Out>& p, StageRing ring, uint32_t stages, int operand)
      : p_(p),
        ring_(ring),
        loads_b_(operand != 0),
        load_(p.loads[operand]),
        queue_(queue_of<Tile, Loop>(p, may_split(stores))),
        target_(operand_target<Tile>(stages, operand)),
        work_(first_work()) {}

  __device__ __forceinline__ void run() {
    if (Loop::grouped && work_.steps == 0) return;
    const int stages_per_step = Loop(p_).stages_per_step();
    const int opened = p_.opening.blocks[blockIdx.x].steps;
    ring_.skip(opened);
    work_.first_step += opened * work_.stride;
    work_.steps -= opened;
    bool backwards = false;
    do {
      const Producer producer = make_producer();
      if (load_.sharers.bits == 0) {
        load<false>(producer, stages_per_step, backwards);
      } else {
        load<true>(producer, stages_per_step, backwards);
      }
      if constexpr (sizeof(Out) != 2 || stores != Stores::fused) prefetch_c();
      backwards = !backwards;
    } while (queue_.next(p_.schedule, work_));
    if (p_.sharers > 1) ring_.drain();
  }

 private:
  /// A GroupQueue's first() would count all its tiles before the first load.
  __device__ __forceinline__ BlockWork first_work() {
    if constexpr (!Loop::grouped) return queue_.first(p_.schedule);
    BlockWork work{};
    queue_.next(p_.schedule, work);
    return work;
  }

  __device__ __forceinline__ Producer make_producer() const {
    const int first = loads_b_ ? work_.col : work_.row;
    const bool whole = Loop::grouped && !loads_b_ ? work_.group_end - first > p_.groups.short_rows
                                                  : first < load_.edge;
    return {load_, target_, p_.stage_bytes, first, work_.batch + work_.group, queue_.rank, whole};
  }

  template <bool multicast>
  __device__ __forceinline__ void load(const Producer& producer, int stages_per_step,
                                       bool backwards) {
    const int parts = loads_b_ || Loop::stages_of_a() == 0 ? stages_per_step : Loop::stages_of_a();
    const StepOrder order(work_, backwards);
    int step = order.first;
    wait_for_previous_kernel();
#pragma unroll 1
    for (int left = work_.steps; left > 0; --left, step += order.stride) {
#pragma unroll 1
      for (int part = 0; part < stages_per_step; ++part, ring_.advance()) {
        if (Loop::stages_of_a() == 0 || part < parts) {
          producer.load<multicast>(ring_, step * parts + part);
        } else {
          Producer::pass(ring_);
        }
      }
    }
  }

  /// The consumers are a ring's length behind, which gives C the time to arrive.
  __device__ __forceinline__ void prefetch_c() const {
    if (loads_b_ || (may_split(stores) && work_.slot >= 0)) return;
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
  decltype(queue_of<Tile, Loop>(p_, may_split(stores))) queue_;
  uint32_t target_;
  BlockWork work_;
};

}  // namespace gemm::hopper
