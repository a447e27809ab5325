// How far one element of C may lie from its float64 value. docs/verification.md derives it.
#pragma once

#include <cmath>

#include "oracle/matrix.hpp"

namespace gemm::oracle {

struct TrialSpec;

/// One element in exact arithmetic.
struct Expectation {
  double product = 0;  // alpha * sum of a * b
  double spread = 0;   // |alpha| * the 4-norms of its row and column: at least the terms' 2-norm
  double addend = 0;   // beta * C
  double inputs = 0;   // |alpha| * the sum of those two norms

  ORACLE_ANYWHERE double value() const { return product + addend; }
};

struct Bound {
  double summation = 0;  // relative to the size of the partial sums
  double output = 0;     // relative to the two terms of the last addition
  double underflow = 0;
  double input_underflow = 0;  // relative to the size of the inputs
  double exact_up_to = -1;     // whole numbers this small leave nothing to round
  double largest_output = 0;
  bool saturates = false;  // to that, for want of an infinity
  double activation = 0;   // of a sigmoid or a tanh, relative to 1

  ORACLE_ANYWHERE double allowed(const Expectation& e) const {
    const double terms = fabs(e.product) + fabs(e.addend);
    if (terms <= exact_up_to) return 0;
    return summation * (fabs(e.product) + e.spread) + output * terms + underflow +
           input_underflow * e.inputs;
  }

  /// The error as a fraction of its limit; above 1 is wrong.
  ORACLE_ANYWHERE double fraction(double actual, double expected, double limit) const {
    if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
    const bool may_overflow = (actual > 0 ? expected : -expected) + limit > largest_output;
    if (saturates && fabs(actual) == largest_output && may_overflow) return 0;
    if (!std::isfinite(expected) || std::isnan(actual)) return INFINITY;
    if (std::isinf(actual)) return may_overflow ? 0 : INFINITY;
    return limit > 0 ? fabs(actual - expected) / limit : INFINITY;
  }

  ORACLE_ANYWHERE double fraction(double actual, const Expectation& e) const {
    return fraction(actual, e.value(), allowed(e));
  }
};

Bound bound_for(const TrialSpec& spec);

/// One in how many of A's whole numbers may be other than 0, for every partial sum to be exact.
int64_t thinning_for(const TrialSpec& spec);

/// Whether, on normal values, the bound could hide the loss of a term.
bool bound_is_loose(const TrialSpec& spec);

/// Whether a kernel that declares `rounds_partial_sums` has anything to round.
bool has_partial_sums(const Problem& problem);

/// Activations are not held to the ends of a format's range.
bool takes_full_range(const Problem& problem);

/// Whether a kernel could use fast accumulation where the problem forbids it. Its errors mostly
/// cancel on normal values.
bool could_hide_fast_accumulation(const Problem& problem);

/// Whether positive values have sums that INT32 holds and FP32 does not.
bool could_hide_floating_sums(const Problem& problem);

}  // namespace gemm::oracle
