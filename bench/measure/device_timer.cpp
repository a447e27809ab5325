// The two ways to load the card: with a rest after each launch, or without any.
#include <algorithm>
#include <random>
#include <thread>

#include "measure/rounds.hpp"
#include "measure/stopwatch.hpp"
#include "measure/timer.hpp"

namespace gemm::measure {
namespace {

using namespace std::chrono_literals;

/// Sleeps overshoot by more than a short kernel's whole rest, so the last stretch is a busy wait.
void wait_until(Clock::time_point end) {
  std::this_thread::sleep_until(end - 2ms);
  while (Clock::now() < end) {
  }
}

/// Idles after each launch, which keeps the card under its power cap and so at full clock.
class RestedTimer final : public Timer {
 public:
  RestedTimer(const Device& device, Cache cache) : stopwatch_(device, cache) {}

  std::vector<Timing> time(const std::vector<Launch>& launches, const Budget& budget) override {
    // Every launch gets the same events, in each order, so that they cannot favour one.
    return alternate(launches.size(), budget, [&](size_t index, int round) {
      return take_sample(launches[index], round / 2 % Stopwatch::lanes);
    });
  }

 private:
  static constexpr double max_rest_us = 50'000;

  Sample take_sample(const Launch& launch, int lane) {
    wait_until(rested_at_);
    stopwatch_.enqueue(launch, lane);
    const Sample sample = stopwatch_.collect(lane);
    const double rest_us = std::min(rest_per_launch_time_(random_) * sample.us, max_rest_us);
    rested_at_ = Clock::now() + std::chrono::microseconds(static_cast<int64_t>(rest_us));
    return sample;
  }

  Stopwatch stopwatch_;
  Clock::time_point rested_at_ = Clock::now();
  /// The rest varies, so that launches cannot fall into step with the card's power control.
  std::uniform_real_distribution<double> rest_per_launch_time_{3, 5};
  std::minstd_rand random_{1};
};

/// Runs each launch back to back for its share of the budget. Under the power cap each kernel
/// settles at a clock of its own, so they do not alternate, and the first half is dropped.
class SustainedTimer final : public Timer {
 public:
  SustainedTimer(const Device& device, Cache cache) : stopwatch_(device, cache) {}

  std::vector<Timing> time(const std::vector<Launch>& launches, const Budget& budget) override {
    Budget share = budget;
    share.seconds /= static_cast<double>(launches.size());
    std::vector<Timing> timings;
    timings.reserve(launches.size());
    for (const Launch& launch : launches) timings.push_back(burst(launch, share));
    return timings;
  }

 private:
  // Long launches keep the card busy with two in flight; more would only overrun the budget.
  static int launches_in_flight(const std::vector<Sample>& samples) {
    return !samples.empty() && samples.back().us < 1000 ? Stopwatch::lanes : 2;
  }

  Timing burst(const Launch& launch, const Budget& budget) {
    std::vector<Sample> samples;
    int enqueued = 0, collected = 0;
    const auto collect_down_to = [&](int in_flight) {
      while (enqueued - collected > in_flight) {
        samples.push_back(stopwatch_.collect(collected++ % Stopwatch::lanes));
      }
    };
    const auto start = Clock::now();
    do {
      collect_down_to(launches_in_flight(samples) - 1);
      stopwatch_.enqueue(launch, enqueued++ % Stopwatch::lanes);
    } while (enqueued < budget.max_rounds &&
             (enqueued < budget.min_rounds || seconds_since(start) < budget.seconds));
    collect_down_to(0);
    samples.erase(samples.begin(), samples.begin() + static_cast<int>(samples.size() / 2));
    return summarize({samples});
  }

  Stopwatch stopwatch_;
};

}  // namespace

std::unique_ptr<Timer> make_device_timer(const Device& device, const Method& method) {
  if (method.load == Load::sustained) return std::make_unique<SustainedTimer>(device, method.cache);
  return std::make_unique<RestedTimer>(device, method.cache);
}

}  // namespace gemm::measure
