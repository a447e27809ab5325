// The two ways to load the card: with a rest after each launch, or without any.
#include <algorithm>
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
    stopwatch_.reset();
    return alternate(launches.size(), budget, [&](size_t i) { return take_sample(launches[i]); });
  }

 private:
  static constexpr double rest_per_launch_time = 3;
  static constexpr double max_rest_us = 50'000;

  Sample take_sample(const Launch& launch) {
    wait_until(rested_at_);
    stopwatch_.enqueue(launch);
    const Sample sample = stopwatch_.collect();
    const double rest_us = std::min(rest_per_launch_time * sample.us, max_rest_us);
    rested_at_ = Clock::now() + std::chrono::microseconds(static_cast<int64_t>(rest_us));
    return sample;
  }

  Stopwatch stopwatch_;
  Clock::time_point rested_at_ = Clock::now();
};

/// Runs each launch back to back for its share of the budget. Under the power cap each kernel
/// settles at a clock of its own, so they do not alternate, and the first half is dropped.
class SustainedTimer final : public Timer {
 public:
  SustainedTimer(const Device& device, Cache cache) : stopwatch_(device, cache) {}

  std::vector<Timing> time(const std::vector<Launch>& launches, const Budget& budget) override {
    stopwatch_.reset();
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
    return !samples.empty() && samples.back().us < 1000 ? Stopwatch::depth : 2;
  }

  Timing burst(const Launch& launch, const Budget& budget) {
    std::vector<Sample> samples;
    const auto start = Clock::now();
    for (int count = 1; count <= budget.max_rounds; ++count) {
      stopwatch_.enqueue(launch);
      while (stopwatch_.pending() >= launches_in_flight(samples)) {
        samples.push_back(stopwatch_.collect());
      }
      if (count >= budget.min_rounds && seconds_since(start) >= budget.seconds) break;
    }
    while (stopwatch_.pending() > 0) samples.push_back(stopwatch_.collect());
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
