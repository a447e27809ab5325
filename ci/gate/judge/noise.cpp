// Moderated t intervals with a Bonferroni correction, and the rule that reads them.
#include "judge/noise.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace gemm::gate {
namespace {

// What the rest of the suite, or a measured floor, is worth beside a case's own data.
constexpr int most_borrowed_freedom = 20;
constexpr int most_freedom = 200;

// The spread of one run's figure on a quiet machine. On a GPU it is a fixed time, within bounds.
double noise_floor(double duration_us, Method method) {
  if (method == Method::plain) return 0.001;
  if (method == Method::paired) return std::clamp(0.1 / duration_us, 0.001, 0.01);
  const double fixed_us = method == Method::same_card ? 0.25 : 0.45;
  // Launch overhead, which is most of the shortest kernels, moves from one process to the next.
  const double most = std::clamp(0.12 / duration_us, 0.015, 0.025);
  if (method == Method::unlike_peer) return most;
  return std::clamp(fixed_us / duration_us, 0.002, most);
}

}  // namespace

Observation observe(const Estimate& before, const Estimate& after, double duration_us,
                    Method method) {
  const double share_of_before = 1.0 / std::sqrt(before.runs);
  const double run_spread = std::max(before.spread, after.spread);
  const double before_spread = before.freedom > 0 ? before.spread : run_spread;
  return {std::log(after.value / before.value),
          std::hypot(run_spread, before_spread * share_of_before),
          noise_floor(duration_us, method) * std::hypot(1.0, share_of_before),
          std::min(before.freedom + after.freedom, most_freedom)};
}

Observation observe_ratio(const Estimate& ratio, double duration_us, Method method) {
  return {std::log(ratio.value), ratio.spread, noise_floor(duration_us, method),
          std::min(ratio.freedom, most_freedom)};
}

NoiseModel::NoiseModel(const std::vector<Observation>& suite, Method method)
    : comparisons_(std::max(1.0, static_cast<double>(suite.size()))),
      floor_is_measured_(method != Method::plain) {
  std::vector<double> over_floor;
  for (const Observation& observation : suite) {
    if (observation.freedom == 0) continue;
    over_floor.push_back(observation.error / observation.floor);
    shared_freedom_ = std::min(shared_freedom_ + observation.freedom, most_freedom);
  }
  typical_over_floor_ = std::fmax(1, median(std::move(over_floor)));
}

Change NoiseModel::change(const Observation& observation) const {
  const int others = std::clamp(shared_freedom_ - observation.freedom, 0, most_borrowed_freedom);
  const int freedom = observation.freedom + (floor_is_measured_ ? most_borrowed_freedom : others);
  if (freedom == 0) return {observation.change};
  const double error = std::max(observation.error, observation.floor * typical_over_floor_);
  const double critical = critical_value(freedom);
  return {observation.change, error, critical * error, critical * observation.floor};
}

double NoiseModel::critical_value(int freedom) const {
  const auto [entry, is_new] = critical_values_.try_emplace(freedom);
  if (is_new) {
    const boost::math::students_t distribution(freedom);
    entry->second = quantile(complement(distribution, (1 - confidence) / 2 / comparisons_));
  }
  return entry->second;
}

Direction direction(const Change& change, double threshold) {
  // Rounding must not push a change of exactly the threshold over it.
  const double limit = std::log1p(threshold) + 1e-12;
  if (change.estimate > std::max(limit, change.margin)) return Direction::slower;
  if (-change.estimate > std::max(limit, change.margin)) return Direction::faster;
  // What even a quiet machine cannot resolve is no reason to measure again.
  const bool looks_slower = change.estimate > std::max(limit, change.quiet_margin);
  const bool could_hide_much =
      change.estimate + 3 * change.error > std::max(3 * limit, 2 * change.quiet_margin);
  return looks_slower || could_hide_much ? Direction::unclear : Direction::unchanged;
}

bool is_steady(const Change& change, double threshold) {
  return 2 * change.error <= std::max(std::log1p(threshold), change.quiet_margin);
}

}  // namespace gemm::gate
