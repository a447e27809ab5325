// How far a change can be trusted. A case has too few repetitions to know its own noise, so it is
// given at least that of a typical case of its suite, and at least that of the method.
#pragma once

#include <map>
#include <vector>

#include "input/estimate.hpp"

namespace gemm::gate {

// All intervals of one comparison hold together with this probability.
constexpr double confidence = 0.99;

// `unlike_peer` is `any_card` for a case whose peer cannot show what the other card does to it.
enum class Method { plain, unlike_peer, any_card, same_card, paired };

// A change and the noise that its own data show. Changes are logarithms of after over before.
struct Observation {
  double change = 0;
  double error = 0;  // Standard error
  double floor = 0;  // The standard error of the method on a quiet machine
  int freedom = 0;
};

// `duration_us` is that of the shortest launch involved.
Observation observe(const Estimate& before, const Estimate& after, double duration_us, Method);
Observation observe_ratio(const Estimate& ratio, double duration_us, Method method);

struct Change {
  double estimate = 0;
  double error = 0;
  double margin = 0;        // Half the interval; 0 when nothing tells the noise
  double quiet_margin = 0;  // What it would be on a quiet machine
};

class NoiseModel {
 public:
  NoiseModel(const std::vector<Observation>& suite, Method method);
  Change change(const Observation& observation) const;

 private:
  double critical_value(int freedom) const;

  double comparisons_ = 1;
  double typical_over_floor_ = 1;
  int shared_freedom_ = 0;
  bool floor_is_measured_ = false;
  mutable std::map<int, double> critical_values_;
};

enum class Direction { unchanged, slower, faster, unclear };

// `threshold` is a fraction.
Direction direction(const Change& change, double threshold);

// Whether noise like this would seldom make an unchanged case `unclear`.
bool is_steady(const Change& change, double threshold);

}  // namespace gemm::gate
