// One launch between two events, with a rest before each launch or under sustained load.
#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "gemm/cuda_check.hpp"
#include "measure/checked.hpp"
#include "measure/fine_timers.hpp"
#include "measure/least_time.hpp"
#include "measure/stopwatch.hpp"

namespace gemm::measure {
namespace {

/// Returns the host's time for it.
double launch(const oracle::Launchable& kernel, const Operands& operands) {
  const auto start = Clock::now();
  kernel.launch(operands, nullptr);
  return kernel.own_host_us != nullptr ? *kernel.own_host_us : seconds_since(start) * 1e6;
}

/// A call that outlasted the hold may have waited for it, which says nothing of the launcher.
Sample with_host_time(Sample sample, double host_us) {
  sample.host_us = sample.late ? 0 : host_us;
  return sample;
}

/// For a launcher that waits for the GPU: its call on an idle one, with that wait.
double unheld_host_us(oracle::Trial& trial, const oracle::Launchable& kernel) {
  double host_us = 0;
  require_pass(kernel, trial.judge([&] {
    trial.stage(kernel, trial.fresh_step(0));
    trial.write(nullptr);
    check_cuda(cudaDeviceSynchronize(), "writing the operands");
    host_us = launch(kernel, trial.operands(0));
    trial.check(nullptr);
  }));
  return host_us;
}

/// The inputs are written behind the hold, so work that does not wait for the stream gets the old
/// ones. The check is queued before the launch starts, so work that is not waited for is overtaken.
Sample take_sample(Stopwatch& stopwatch, oracle::Trial& trial, const oracle::Launchable& kernel,
                   const oracle::Step& step, int round, Load load) {
  double host_us = 0;
  const auto enqueue = [&] {
    trial.stage(kernel, step);
    stopwatch.expect(kernel);
    stopwatch.hold();
    trial.write(nullptr);
    if (load == Load::rested) stopwatch.rest();
    stopwatch.time(
        round, [&] { host_us = launch(kernel, trial.operands(step.set)); },
        [&] { trial.check(nullptr); });
  };
  const double least = least_us(stopwatch.device(), trial.least_problem(), stopwatch.cache());
  return checked_sample(trial, kernel, least, enqueue,
                        [&] { return with_host_time(stopwatch.read(), host_us); });
}

/// The kernels that write and check operands push a timed kernel's code out of the instruction
/// cache, which costs it up to half a microsecond. So short launches go in batches: a set of
/// operands is written for each, they are timed one by one, and then all are checked.
class RestedTimer final : public Timer {
 public:
  explicit RestedTimer(Stopwatch& stopwatch) : stopwatch_(stopwatch) {}

  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    const size_t sets = batch_sets(trial, kernels);
    const int rounds_at_once = static_cast<int>(sets / kernels.size()) / 2 * 2;
    std::vector<Timing> timings = rounds_at_once > 0
                                      ? alternate(kernels.size(), budget, rounds_at_once,
                                                  [&](const std::vector<Turn>& turns) {
                                                    return take_batch(trial, kernels, turns, sets);
                                                  })
                                      : one_by_one(trial, kernels, budget);
    require_joined(kernels, timings);
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (!timings[i].blocks_host()) continue;
      timings[i].host_us = timings[i].samples.back().host_us = unheld_host_us(trial, *kernels[i]);
    }
    double round_us = 0;
    for (const Timing& timing : timings) round_us += timing.us;
    const bool is_short = round_us < 2 * short_us * static_cast<double>(kernels.size());
    known_short_ = is_short ? std::optional(trial.spec().problem) : std::nullopt;
    return timings;
  }

 private:
  size_t batch_sets(oracle::Trial& trial, const Kernels& kernels) const {
    constexpr size_t fewest_cold = 16;
    const Problem& problem = trial.spec().problem;
    const auto has_set_up = [](const oracle::Launchable* kernel) { return bool(kernel->set_up); };
    if (!(known_short_ == problem) || std::any_of(kernels.begin(), kernels.end(), has_set_up))
      return 0;
    const size_t of_graph = graph_length(problem, stopwatch_.cache(), stopwatch_.device().l2_bytes);
    return trial.grow(stopwatch_.cache() == Cache::cold ? std::max(of_graph, fewest_cold)
                                                        : of_graph);
  }

  std::vector<Timing> one_by_one(oracle::Trial& trial, const Kernels& kernels,
                                 const Budget& budget) {
    Supply supply(trial, kernels, calls_++);
    return alternate(kernels.size(), budget, [&](size_t index, int round) {
      return take_sample(stopwatch_, trial, *kernels[index], supply.next(round), round,
                         Load::rested);
    });
  }

  std::vector<Sample> take_batch(oracle::Trial& trial, const Kernels& kernels,
                                 const std::vector<Turn>& turns, size_t set_count) {
    std::vector<size_t> sets(set_count);
    std::iota(sets.begin(), sets.end(), 0);
    std::shuffle(sets.begin(), sets.end(), random_);
    const auto kernel = [&](size_t turn) -> const oracle::Launchable& {
      return *kernels[turns[turn].index];
    };
    std::vector<Sample> samples;
    size_t running = 0;
    const oracle::Verdict verdict = trial.judge([&] {
      for (size_t i = 0; i < turns.size(); ++i)
        trial.stage(kernel(i), trial.fresh_step(sets[i], turns[i].round));
      trial.write(nullptr);
      for (size_t i = 0; i < turns.size(); ++i) {
        running = i;
        double host_us = 0;
        stopwatch_.expect(kernel(i));
        stopwatch_.rest();
        stopwatch_.time(turns[i].round,
                        [&] { host_us = launch(kernel(i), trial.operands(sets[i])); });
        samples.push_back(with_host_time(stopwatch_.read(), host_us));
      }
      trial.check(nullptr);
    });
    require_pass(kernel(verdict.step.value_or(running)), verdict);
    const double least = least_us(stopwatch_.device(), trial.least_problem(), stopwatch_.cache());
    for (size_t i = 0; i < turns.size(); ++i) require_time(kernel(i), samples[i], least);
    return samples;
  }

  Stopwatch& stopwatch_;
  size_t calls_ = 0;
  std::optional<Problem> known_short_;  // the last call's problem, if its launches were short
  std::minstd_rand random_{1};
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
    const auto elements = static_cast<double>(p.a().span() + p.b().span() + p.c().span() +
                                              (p.has_d() ? p.d().span() : 0));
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
      if (round > 0 &&
          subject::microseconds_between(start_, stop_) < between * (least_us - event_cost_us)) {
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
  subject::Event start_ = subject::make_event(), stop_ = subject::make_event();
  size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Timer> make_device_timer(Stopwatch& stopwatch, Load load) {
  if (load == Load::sustained) return std::make_unique<SustainedTimer>(stopwatch);
  return std::make_unique<RestedTimer>(stopwatch);
}

}  // namespace gemm::measure
