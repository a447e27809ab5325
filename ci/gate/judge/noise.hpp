// How far a change can be trusted. A case has too few repetitions to know its own noise, so the
// model learns from the whole suite how common each level of noise is, and weighs the levels by
// how well they fit the case's repetitions.
#pragma once

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

// All intervals of one comparison hold together with this probability.
constexpr double confidence = 0.99;

// `plain` is anything that gemm_bench did not time on a GPU. `turns` pairs two processes.
enum class Method { plain, stored, paired, turns };

// The standard deviation of one run's figure on a quiet machine.
double noise_floor(Method method, Quantity quantity, double duration_us);

// A change and the noise that its own data show. Changes are logarithms of after over before.
struct Observation {
  double change = 0;
  double error = 0;  // Standard error
  double floor = 0;  // The standard error of the method on a quiet machine
  int freedom = 0;
};

Observation observe(const Estimate& before, const Estimate& after, double floor);
Observation observe_ratio(const Estimate& ratio, double floor);

struct Change {
  double estimate = 0;
  double error = 0;
  double margin = 0;            // Half the interval; 0 when nothing tells the noise
  double quiet_margin = 0;      // What it would be on a quiet machine
  double card_uncertainty = 0;  // The part of it that another card adds
};

class NoiseModel {
 public:
  // `comparisons` is the number of cases that share the confidence.
  NoiseModel(const std::vector<Observation>& suite, std::size_t comparisons, Method method);
  Change change(const Observation& observation) const;

  // A weight for each level of noise, from the floor upwards.
  using Levels = std::array<double, 49>;

 private:
  // The freedom, and the error over the floor in small steps: cases in one bin are judged alike.
  using Bin = std::pair<int, int>;
  struct Width {
    double error;
    double margin;
  };

  static Bin bin_of(const Observation& observation);
  Width width_of(const Bin& bin) const;

  bool floor_is_measured_;
  double chance_;  // That one interval's upper end is too low
  double quiet_margin_;
  Levels prior_;
  Levels cases_;  // How many cases are at each level, the prior included
  mutable std::map<Bin, Width> widths_;
};

}  // namespace gemm::gate
