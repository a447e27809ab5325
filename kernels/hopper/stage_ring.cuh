// A ring of shared-memory stages between producers, which fill them by TMA, and consumer warps.
#pragma once

#include "hopper/barrier.cuh"

namespace gemm::hopper {

inline constexpr int max_stages = 16;

/// Each thread keeps its own copy, and so its own place in the ring.
class StageRing {
 public:
  static constexpr int barrier_bytes = 2 * max_stages * Barrier::bytes;

  /// With `blocks` above 1, producers write into every block of the cluster.
  __device__ StageRing(uint32_t barriers, int stages, int blocks = 1)
      : barriers_(barriers), stages_(stages), blocks_(blocks) {}

  /// Called by one whole warp. A block barrier (with multicast, a cluster barrier) must follow.
  __device__ void init(int producers, int consumer_warps) const {
    if (lane_index() < stages_) {
      full(lane_index()).init(producers);
      empty(lane_index()).init(consumer_warps * blocks_);
    }
    fence_barrier_init();
  }

  __device__ int stage() const { return stage_; }

  __device__ void advance() {
    if (++stage_ < stages_) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  /// A producer waits for the stage to be free, and gets the barrier that its loads signal.
  __device__ Barrier acquire(int incoming_bytes) const {
    empty(stage_).wait(parity_ ^ 1);
    full(stage_).arrive_expecting(incoming_bytes);
    return full(stage_);
  }

  /// A consumer waits for the next stage's data, and gets its number.
  __device__ int take() {
    const int taken = stage_;
    full(taken).wait(parity_);
    advance();
    return taken;
  }

  /// A whole consumer warp says that it has finished reading `stage`.
  __device__ void release(int stage) const {
    if (blocks_ == 1) {
      if (lane_index() == 0) empty(stage).arrive();
    } else if (lane_index() < blocks_) {
      empty(stage).arrive_in_block(lane_index());
    }
  }

 private:
  __device__ Barrier full(int stage) const { return {barriers_ + stage * Barrier::bytes}; }
  __device__ Barrier empty(int stage) const { return full(max_stages + stage); }

  uint32_t barriers_;
  int stages_, blocks_;
  int stage_ = 0;
  uint32_t parity_ = 0;
};

}  // namespace gemm::hopper
