// Summaries of repetitions and of runs.
#include "input/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace gemm::gate {
namespace {

double log_deviation(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  if (count < 2) return 0;
  double mean = 0;
  for (const double value : values) mean += std::log(value) / count;
  double squares = 0;
  for (const double value : values) squares += std::pow(std::log(value) - mean, 2);
  return std::sqrt(squares / (count - 1));
}

// Pulls in the lowest and the highest fifth.
double winsorized_deviation(std::vector<double> values) {
  constexpr double share_of_normal_deviation = 0.642;
  const std::size_t tail = values.size() / 5;
  if (tail == 0) return log_deviation(values);
  std::sort(values.begin(), values.end());
  const double low = values[tail];
  const double high = values[values.size() - 1 - tail];
  for (double& value : values) value = std::clamp(value, low, high);
  return log_deviation(values) / share_of_normal_deviation;
}

Estimate of_median(double middle, double relative_deviation, int repetitions) {
  if (repetitions < 2 || !(relative_deviation >= 0)) return {middle};
  const double median_over_mean_error = repetitions > 2 ? 1.2 : 1.0;
  return {middle, median_over_mean_error * relative_deviation / std::sqrt(repetitions), 1,
          repetitions - 1};
}

}  // namespace

int Estimate::robust_freedom() const {
  return runs > 1 ? freedom : freedom - (freedom + 1) / 5 * 2;
}

Estimate from_repetitions(std::vector<double> values) {
  const int count = static_cast<int>(values.size());
  const double deviation = winsorized_deviation(values);
  return of_median(median(std::move(values)), deviation, count);
}

Estimate from_aggregates(double middle, double standard_deviation, int repetitions) {
  return of_median(middle, standard_deviation / middle, repetitions);
}

Stragglers find_stragglers(const std::vector<double>& values) {
  constexpr double deviations = 5;
  const double middle = median(values);
  const double far_above = middle * std::exp(deviations * winsorized_deviation(values));
  Stragglers found;
  for (const double value : values) {
    if (value <= far_above) continue;
    ++found.count;
    found.excess += (value / middle - 1) / static_cast<double>(values.size());
  }
  return found;
}

Estimate from_runs(const std::vector<Estimate>& runs) {
  std::vector<double> values;
  std::vector<double> spreads;
  Estimate last;
  for (const Estimate& run : runs) {
    if (!run.known()) continue;
    values.push_back(run.value);
    spreads.push_back(run.spread);
    last = run;
  }
  const int count = static_cast<int>(values.size());
  if (count < 2) return last;
  // A few runs can agree by luck, but never truly better than their own repetitions allow.
  return {median(values), std::max(log_deviation(values), median(spreads)), count, count - 1};
}

}  // namespace gemm::gate
