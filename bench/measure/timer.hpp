// Times launches, alone or in turn with others, and checks each one. See docs/measurement.md.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "gemm/device.hpp"
#include "oracle/trial.hpp"

namespace gemm::measure {

/// Raised when the method changes what a time means.
inline constexpr int timer_version = 1;

enum class Cache { cold, warm };
enum class Load { rested, sustained };

struct Method {
  Cache cache = Cache::cold;
  Load load = Load::rested;
};

/// When to stop. A round launches each kernel once.
struct Budget {
  double seconds = 0.02;  // of wall-clock time, with rests, flushes and checks
  int min_rounds = 2;
  int max_rounds = 1 << 20;
  int rounds_of_others = 1 << 20;   // after these, only the first two kernels go on
  double seconds_if_uncertain = 0;  // until then, those two go on while their ratio is uncertain
  int first_round = 0;              // its number, by which the events and addresses change
};

/// One timed launch.
struct Sample {
  double us = 0;
  bool late = false;      // the device stopped waiting before the host had enqueued everything
  bool unjoined = false;  // other streams were busy for longer, and `us` runs to their end
  double max_error = 0;
  double host_us = 0;  // 0 if it is not known
};

struct Timing {
  double us = 0;  // the typical time of one launch
  int launches = 0;
  int late = 0;  // launches whose times include some of the host's
  double mean_us = 0;
  double tail_us = 0;  // the mean of the slowest tenth
  double max_error = 0;
  int unjoined = 0;    // launches that left work on another stream, which their times include
  double host_us = 0;  // the quickest call on the host; 0 if none is known
  std::vector<Sample> samples = {};  // of a kernel that was timed alone, in order

  /// Whether the launcher usually waits for the device.
  bool blocks_host() const { return 2 * late > launches; }
};

/// Each has run before, so that its code is loaded.
using Kernels = std::vector<const oracle::Launchable*>;

/// A timed launch did not pass, or its time cannot be believed.
struct Disqualified : std::runtime_error {
  Disqualified(const oracle::Launchable& culprit, const std::string& cause,
               oracle::Outcome how = oracle::Outcome::wrong)
      : std::runtime_error(cause), kernel(&culprit), outcome(how) {}

  const oracle::Launchable* kernel;
  oracle::Outcome outcome;
};

class Timer {
 public:
  virtual ~Timer() = default;

  /// One timing for each kernel. The first two go first equally often, so they are the pair that is
  /// compared most finely. Every launch gets inputs that are new, and all of its result is checked.
  /// Throws Disqualified.
  virtual std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                                   const Budget& budget) = 0;
};

class Stopwatch;

/// One launch between two CUDA events, on the legacy default stream, which also orders a kernel
/// that ignores the stream it is given. The stopwatch must outlive it.
std::unique_ptr<Timer> make_device_timer(Stopwatch& stopwatch, Load load = Load::rested);

/// The host's clock, for kernels that have finished when their launch returns.
std::unique_ptr<Timer> make_host_timer();

}  // namespace gemm::measure
