// One launch between two events, with a rest before each launch or under sustained load.
#include <algorithm>

#include "gemm/cuda_check.hpp"
#include "measure/checked.hpp"
#include "measure/least_time.hpp"
#include "measure/stopwatch.hpp"

namespace gemm::measure {
namespace {

/// The inputs are written behind the hold, so work that does not wait for the stream gets the old
/// ones. The check is queued before the launch starts, so work that is not waited for is overtaken.
Sample take_sample(Stopwatch& stopwatch, oracle::Trial& trial, const oracle::Launchable& kernel,
                   const oracle::Step& step, int round, Load load) {
  const auto enqueue = [&] {
    trial.stage(kernel, step);
    stopwatch.hold();
    trial.write(nullptr);
    if (load == Load::rested) stopwatch.rest();
    stopwatch.time(
        round, [&] { kernel.launch(trial.operands(step.set), nullptr); },
        [&] { trial.check(nullptr); });
  };
  const double least = least_us(stopwatch.device(), trial.spec().problem, stopwatch.cache());
  return checked_sample(trial, kernel, least, enqueue, [&] { return stopwatch.read(); });
}

class RestedTimer final : public Timer {
 public:
  explicit RestedTimer(Stopwatch& stopwatch) : stopwatch_(stopwatch) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    Supply supply(trial, kernels, calls_++);
    return take_turns(kernels, budget, [&](const oracle::Launchable& kernel, int round) {
      return take_sample(stopwatch_, trial, kernel, supply.next(round), round, Load::rested);
    });
  }

 private:
  Stopwatch& stopwatch_;
  size_t calls_ = 0;
};

/// Under the power cap each kernel settles at a clock of its own, so they do not alternate, and the
/// first half of each one's samples is dropped. Checking every launch would lighten the load, so
/// between two that are timed and checked come others that only keep the card busy.
class SustainedTimer final : public Timer {
 public:
  explicit SustainedTimer(Stopwatch& stopwatch) : stopwatch_(stopwatch) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    Budget share = budget;
    share.seconds /= static_cast<double>(kernels.size());
    std::vector<Timing> timings;
    timings.reserve(kernels.size());
    for (const oracle::Launchable* kernel : kernels)
      timings.push_back(burst(trial, *kernel, share));
    return timings;
  }

 private:
  /// As many as take twenty times as long as writing and checking the operands.
  int launches_between(const Problem& p, double launch_us) const {
    const auto elements = static_cast<double>(p.a().span() + p.b().span() + p.c().span());
    const double checking_us = 50 + elements * 1e-5;
    const double flush_us =
        static_cast<double>(flush_bytes(stopwatch_.device(), stopwatch_.cache())) /
        (stopwatch_.device().memory_gbps * 1e3);
    return static_cast<int>(20 * checking_us / (launch_us + flush_us));
  }

  Timing burst(oracle::Trial& trial, const oracle::Launchable& kernel, const Budget& budget) {
    Supply supply(trial, {&kernel}, calls_++);
    std::vector<Sample> samples;
    size_t last_set = 0;
    take_turns({&kernel}, budget, [&](const oracle::Launchable&, int round) {
      const int between = round > 0 ? launches_between(trial.spec().problem, samples.back().us) : 0;
      keep_busy(kernel, trial.operands(last_set), between);
      const oracle::Step step = supply.next(round);
      last_set = step.set;
      samples.push_back(take_sample(stopwatch_, trial, kernel, step, round, Load::sustained));
      const double least_us = std::min(samples.back().us, samples.front().us) / 2;
      if (round > 0 && microseconds_between(start_, stop_) < between * (least_us - event_cost_us)) {
        throw Disqualified(
            kernel, "it does less work on inputs that it has seen, which lets the card rest");
      }
      return samples.back();
    });
    samples.erase(samples.begin(), samples.begin() + static_cast<int>(samples.size() / 2));
    return summarize({samples});
  }

  void keep_busy(const oracle::Launchable& kernel, const Operands& operands, int launches) {
    check_cuda(cudaEventRecord(start_.get(), nullptr), "recording an event");
    for (int i = 0; i < launches; ++i) {
      stopwatch_.flush();
      kernel.launch(operands, nullptr);
    }
    check_cuda(cudaEventRecord(stop_.get(), nullptr), "recording an event");
  }

  static constexpr double event_cost_us = 5;

  Stopwatch& stopwatch_;
  std::shared_ptr<CUevent_st> start_ = make_event(), stop_ = make_event();
  size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Timer> make_device_timer(Stopwatch& stopwatch, Load load) {
  if (load == Load::sustained) return std::make_unique<SustainedTimer>(stopwatch);
  return std::make_unique<RestedTimer>(stopwatch);
}

}  // namespace gemm::measure
