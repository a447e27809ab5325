// A ring of shared-memory stages between producers, which fill them by TMA, and consumer warps.
#pragma once

#include "device/async_copy.cuh"
#include "device/barrier.cuh"
#include "device/divisor.hpp"
#include "hopper/scale_source.hpp"
#include "hopper/shared_layout.hpp"

namespace gemm::hopper {

/// The block's dynamic shared memory, at which a stage may start.
__device__ __forceinline__ uint32_t aligned_shared_memory() {
  extern __shared__ __align__(stage_alignment) char aligned_shared[];
  return shared_address(aligned_shared);
}

/// Each thread keeps its own copy, and so its own place in the ring.
class StageRing {
 public:
  /// The stages are filled by `blocks` blocks of the cluster, from rank `first_block` on: by all of
  /// them with multicast, else by this block alone.
  __device__ StageRing(uint32_t barriers, int stages, int blocks = 1, int first_block = 0)
      : barriers_(barriers), stages_(stages), blocks_(blocks), first_block_(first_block) {}

  /// Called by one thread, or by one for each of `parts` parts. A block barrier (with multicast, a
  /// cluster barrier) must follow.
  template <int parts = 1>
  __device__ void init(int producers, int consumer_warps, int part = 0) const {
    const StageRing own(full(part * (max_stages / parts)).offset, stages_);
#pragma unroll
    for (int i = 0; i < max_stages / parts; ++i) {
      if (parts == 1 && i % 4 == 0 && i >= stages_) break;
      own.full(i).init(producers);
      own.empty(i).init(consumer_warps * blocks_);
    }
    fence_barrier_init();
  }

  __device__ int stage() const { return stage_; }

  __device__ void advance() {
    if (++stage_ < stages_) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  /// A new ring's producer passes over stages that another has filled; at most all.
  __device__ void skip(int count) {
    stage_ = count - 1;
    advance();
  }

  /// Any number of them, at any time. `length` is the ring's.
  __device__ void skip(int count, const Divisor& length) {
    const int laps = length.divide(stage_ + count);
    stage_ += count - laps * stages_;
    parity_ ^= laps % 2;
  }

  /// A producer waits for the stage to be free, and gets the barrier at which it is to arrive.
  __device__ Barrier acquire() const {
    empty(stage_).wait(parity_ ^ 1);
    return full(stage_);
  }

  /// A producer waits until every stage has been released. With multicast, a block that ended
  /// sooner would leave others signalling barriers that no longer exist.
  __device__ void drain() {
    for (int i = 0; i < stages_; ++i) {
      acquire();
      advance();
    }
  }

  /// A consumer waits for the next stage's data, and gets its number.
  __device__ int take() {
    const int taken = stage_;
    full(taken).wait(parity_);
    advance();
    return taken;
  }

  /// A whole consumer warp says that it has finished reading `stage`.
  __device__ void release(int stage, bool condition = true) const {
    empty(stage).arrive_in_block_if(condition && lane_index() < blocks_,
                                    first_block_ + min(lane_index(), blocks_ - 1));
  }

  /// One of two barriers that the ring leaves to consumer warp `warp`, uninitialized.
  __device__ Barrier spare_barrier(int warp, int which) const {
    return full(2 * max_stages + 2 * warp + which);
  }

  /// Where the block scales of `stage` lie, if the kernel has any.
  __device__ uint32_t scales(int stage) const {
    return barriers_ + first_scale_byte + stage * stage_scale_bytes;
  }

  /// Where the producers of `stage` arrive.
  __device__ Barrier full(int stage) const { return {barriers_ + stage * Barrier::bytes}; }

 private:
  __device__ Barrier empty(int stage) const { return full(max_stages + stage); }

  uint32_t barriers_;
  int stages_, blocks_, first_block_;
  int stage_ = 0;
  uint32_t parity_ = 0;
};

}  // namespace gemm::hopper
