// The FMA kernel's ring of stages: TMA lands in one, the producers may transpose it, and the FMA
// warps read it. Unlike StageRing it frees stages through named barriers, because a producer that
// polls an mbarrier takes 2% of the issue slots, and here all of them are needed.
#pragma once

#include "device/barrier.cuh"

namespace gemm::hopper {

inline constexpr int fma_threads = 2 * warpgroup_threads;
/// The rest of the warpgroup whose last warp starts the loads.
inline constexpr int writer_threads = warpgroup_threads - warp_threads;

enum BarrierName : int { tile_staged = 1, stage_read_for_transposing, first_stage_free };

/// A place in the ring.
template <int Stages>
class FmaRing {
 public:
  static constexpr int stages = Stages, barrier_bytes = 2 * stages * Barrier::bytes;
  static_assert(first_stage_free + stages <= 16, "a block has 16 named barriers");

  __device__ explicit FmaRing(uint32_t barriers) : barriers_(barriers) {}

  /// Called by one thread. A block barrier must follow.
  __device__ void init() const {
#pragma unroll
    for (FmaRing place = *this; place.parity_ == 0; place.advance()) {
      place.landed().init(1);
      place.ready().init(warpgroup_threads);
    }
    fence_barrier_init();
  }

  __device__ int stage() const { return stage_; }
  __device__ uint32_t parity() const { return parity_; }
  __device__ void advance() {
    if (++stage_ < stages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  __device__ Barrier landed() const { return {barriers_ + stage_ * Barrier::bytes}; }
  /// Each transposing thread arrives here once the stage is fit to be multiplied.
  __device__ Barrier ready() const { return {landed().offset + stages * Barrier::bytes}; }

  /// Every FMA thread releases each stage, and every producer waits for that exactly once.
  __device__ void release() const { arrive_at<meeting>(first_stage_free + stage_); }
  __device__ void wait_until_released() const { wait_at<meeting>(first_stage_free + stage_); }

 private:
  static constexpr int meeting = fma_threads + warpgroup_threads + warp_threads;

  uint32_t barriers_;
  int stage_ = 0;
  uint32_t parity_ = 0;
};

/// Keeps a producer at most `lead` stages ahead of the FMA warps.
template <class Ring, int lead>
class Pace {
 public:
  __device__ explicit Pace(Ring ring) : oldest_(ring) {}

  __device__ __forceinline__ void step() {
    if (ahead_ == lead) return pass_oldest();
    ++ahead_;
  }

  __device__ __forceinline__ void finish() {
#pragma unroll 1
    for (; ahead_ > 0; --ahead_) pass_oldest();
  }

 private:
  static_assert(lead <= Ring::stages, "a producer cannot lead by more than the ring holds");

  __device__ __forceinline__ void pass_oldest() {
    oldest_.wait_until_released();
    oldest_.advance();
  }

  Ring oldest_;
  int ahead_ = 0;
};

}  // namespace gemm::hopper
