// Brackets work with CUDA events, after a rest and a flush, so that no host time falls between
// them.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>

#include "measure/rounds.hpp"
#include "measure/support_kernels.hpp"
#include "measure/timer.hpp"
#include "subject/gpu.hpp"

namespace gemm::measure {

/// The size of a stopwatch's flush buffer.
size_t flush_bytes(const Device& device, Cache cache);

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

/// All that it enqueues goes on the legacy default stream. It owns the flush buffer: make one and
/// keep it.
class Stopwatch {
 public:
  Stopwatch(const Device& device, Cache cache);

  const Device& device() const { return device_; }
  Cache cache() const { return cache_; }

  /// Of the kernel whose launches follow.
  void expect(const oracle::Launchable& kernel) { enqueue_us_ = kernel.enqueue_us; }

  void flush() const { flusher_.enqueue(); }
  /// Stalls the stream until the next call of time() has enqueued its work. So that a launcher
  /// which waits for the device does not deadlock, it gives up after about 2 ms more than
  /// the launcher is expected to need.
  void hold();
  /// Idles for three to five times as long as the last work took, which keeps the card under its
  /// power cap and so at full clock.
  void rest();
  /// Enqueues the flush, the start event, `work`, the stop event and `then`. Each of the kernels
  /// that take turns is to get the same `round`.
  void time(int round, const std::function<void()>& work, const std::function<void()>& then = {});
  /// Waits for that work.
  Sample read();

 private:
  struct Lane {
    subject::Event start, stop, all_streams;
  };

  Device device_;
  Cache cache_;
  CacheFlusher flusher_;
  std::shared_ptr<SpinFlags> flags_;
  std::array<Lane, 8> lanes_;  // Events differ a little, by where they lie.
  const Lane* lane_ = nullptr;
  uint64_t ticket_ = 1;
  bool late_ = false;
  double last_us_ = 0, enqueue_us_ = 0;
  double longest_join_us_ = 0;  // from the stop event to `all_streams`, when no other is busy
  /// The rest varies, so that launches cannot fall into step with the card's power control.
  std::uniform_real_distribution<double> rest_per_launch_time_{3, 5};
  std::minstd_rand random_{1};
};

}  // namespace gemm::measure
