// A measured quantity with its noise. Noise is relative: a standard deviation of the logarithm.
#pragma once

#include <vector>

#include "io/json.hpp"
#include "plumbing/median.hpp"

namespace gemm::gate {

using plumbing::median;

struct Estimate {
  double value = unknown;
  double spread = 0;  // Of one run's value
  int runs = 1;       // That `value` is made of
  int freedom = 0;    // Degrees of freedom behind `spread`; 0 when nothing was repeated

  bool known() const { return value > 0; }
  int robust_freedom() const;  // Without the repetitions that `from_repetitions` pulls in
};

// Bounded so that no ratio of two figures can overflow.
inline bool is_plausible(double figure) { return figure > 1e-100 && figure < 1e100; }

// One run's median. From five repetitions on, an outlier moves neither it nor its spread.
Estimate from_repetitions(std::vector<double> values);
Estimate from_aggregates(double middle, double standard_deviation, int repetitions);

// The repetitions far above the others, which the median passes over.
struct Stragglers {
  int count = 0;
  double excess = 0;  // What they add to the mean, as a fraction
};
Stragglers find_stragglers(const std::vector<double>& values);

// Several runs' median, with the spread between them. Unknown ones are left out.
Estimate from_runs(const std::vector<Estimate>& runs);

}  // namespace gemm::gate
