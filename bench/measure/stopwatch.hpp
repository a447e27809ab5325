// Brackets single launches with CUDA events, so that no host time falls between the two.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <memory>

#include "measure/rounds.hpp"
#include "measure/support_kernels.hpp"
#include "measure/timer.hpp"

namespace gemm::measure {

/// Empties L2 of everything that a launch could use.
class CacheFlusher {
 public:
  /// Does nothing, and holds no memory, for a warm cache.
  CacheFlusher(const Device& device, Cache cache);
  void enqueue() const;

 private:
  std::shared_ptr<void> zeros_;
  size_t bytes_;
  int sm_count_;
};

class Stopwatch {
 public:
  /// How many pairs of events it has, and so how many launches may be under way at once.
  static constexpr int lanes = 8;

  Stopwatch(const Device& device, Cache cache);

  /// Enqueues the flush, a spin, the start event, the launch and the stop event; then ends the
  /// spin.
  void enqueue(const Launch& launch, int lane);
  /// Waits for the lane's launch.
  Sample collect(int lane);

 private:
  struct Lane {
    std::shared_ptr<CUevent_st> start, stop;
    bool late = false;
  };

  CacheFlusher flusher_;
  std::shared_ptr<SpinFlags> flags_;
  std::array<Lane, lanes> lanes_;
  uint64_t enqueued_ = 0;
};

}  // namespace gemm::measure
