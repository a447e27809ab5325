// Maps values to pixels, and chooses round ticks.
#include "page/axis.hpp"

#include <algorithm>
#include <cmath>

namespace gemm::gate {
namespace {

constexpr double most_steps = 7;

// The multiples of `step` from just below `low` to just above `high`; at least two.
std::vector<double> multiples(double low, double high, double step) {
  const double first = std::floor(low / step + 1e-9);
  const int count = std::max(1, static_cast<int>(std::ceil(high / step - 1e-9) - first));
  std::vector<double> ticks;
  for (int i = 0; i <= count; ++i) ticks.push_back((first + i) * step);
  return ticks;
}

std::vector<double> linear_ticks(double low, double high) {
  const double least_step = (high > low ? high - low : std::max(1.0, std::abs(low))) / most_steps;
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least_step) return multiples(low, high, factor * decade);
  }
  return multiples(low, high, 10 * decade);
}

std::vector<double> power_ticks(double low, double high, double base) {
  const double first = std::log(low) / std::log(base);
  const double last = std::log(high) / std::log(base);
  std::vector<double> ticks =
      multiples(first, last, std::max(1.0, std::floor((last - first) / most_steps)));
  for (double& tick : ticks) tick = std::pow(base, tick);
  return ticks;
}

}  // namespace

Axis::Axis(const std::vector<double>& values, Scale scale, double first_pixel, double last_pixel)
    : logarithmic_(scale == Scale::powers_of_2 || scale == Scale::powers_of_10),
      first_pixel_(first_pixel),
      last_pixel_(last_pixel) {
  const double low = values.empty() ? 1 : *std::min_element(values.begin(), values.end());
  const double high = values.empty() ? 1 : *std::max_element(values.begin(), values.end());
  if (logarithmic_) {
    ticks_ = power_ticks(low, high, scale == Scale::powers_of_2 ? 2 : 10);
  } else if (scale == Scale::whole_numbers && high - low <= most_steps) {
    ticks_ = multiples(low, high, 1);
  } else {
    ticks_ = linear_ticks(scale == Scale::from_zero ? 0 : low, high);
  }
}

double Axis::pixel(double value) const {
  const double share = logarithmic_ ? std::log(value / low()) / std::log(high() / low())
                                    : (value - low()) / (high() - low());
  return first_pixel_ + share * (last_pixel_ - first_pixel_);
}

}  // namespace gemm::gate
