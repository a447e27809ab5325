// Times launches on the device, alone or in turn with others. See docs/measurement.md.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gemm/device.hpp"

struct CUstream_st;

namespace gemm::measure {

/// Raised when the method changes what a time means.
inline constexpr int timer_version = 1;

enum class Cache { cold, warm };
enum class Load { rested, sustained };

struct Method {
  Cache cache = Cache::cold;
  Load load = Load::rested;
};

/// Enqueues one product on the stream. It has run before, so that its code is loaded.
using Launch = std::function<void(CUstream_st*)>;

/// When to stop. A round runs each launch once.
struct Budget {
  double seconds = 0.02;  // of wall-clock time, rests and flushes included
  int min_rounds = 2;
  int max_rounds = 1 << 20;
};

struct Timing {
  double us = 0;  // the typical time of one launch
  int launches = 0;
  bool blocks_host = false;  // the launcher waits for the device, so `us` includes host time
};

class Timer {
 public:
  virtual ~Timer() = default;

  /// One timing for each launch. The first two go first equally often, so they are the pair
  /// that is compared most finely. Throws gemm::Error if a launch fails.
  virtual std::vector<Timing> time(const std::vector<Launch>& launches, const Budget& budget) = 0;
};

/// CUDA events on the legacy default stream, which also orders a kernel that ignores the stream it
/// is given. It owns the flush buffer: make one and keep it.
std::unique_ptr<Timer> make_device_timer(const Device& device, const Method& method = {});

/// The size of a device timer's flush buffer.
size_t flush_bytes(const Device& device, Cache cache);

/// The host's clock, for kernels that have finished when their launch returns.
std::unique_ptr<Timer> make_host_timer();

}  // namespace gemm::measure
