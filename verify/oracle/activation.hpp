// The oracle's side of each epilogue: its value in float64, and what becomes of an error on the way
// through it. docs/epilogues.md derives the terms.
#pragma once

#include <cmath>

#include "oracle/bound.hpp"

namespace gemm::oracle {

/// An exact value, and how far a right kernel may be from it.
struct Estimate {
  double value = 0, error = 0;
};

struct Activation {
  Epilogue epilogue = Epilogue::none;
  Bound bound;

  /// An element of D, from one of R with its bias. A gated epilogue also takes the `next` one.
  ORACLE_ANYWHERE Estimate operator()(Estimate x, Estimate next) const {
    switch (epilogue) {
      case Epilogue::none:
      case Epilogue::out_of_place:
      case Epilogue::bias:
        return x;
      case Epilogue::bias_relu:
        return {x.value < 0 ? 0 : x.value, x.value + x.error < 0 ? 0 : x.error};
      case Epilogue::bias_gelu:
        return rounded(gelu(x));
      case Epilogue::bias_gelu_erf:
        return rounded(damped(x, erfc(-x.value / sqrt(2.0)) / 2));
      case Epilogue::bias_silu:
        return rounded(silu(x));
      case Epilogue::swiglu:
        return rounded(times(silu(x), next));
    }
    __builtin_unreachable();
  }

 private:
  ORACLE_ANYWHERE Estimate gelu(Estimate x) const {
    constexpr double root_of_2_over_pi = 0.7978845608028654;
    const double v = x.value;
    return damped(x, (1 + tanh(root_of_2_over_pi * (v + 0.044715 * v * v * v))) / 2);
  }

  ORACLE_ANYWHERE Estimate silu(Estimate x) const { return damped(x, 1 / (1 + exp(-x.value))); }

  /// x times a factor from 0 to 1. All three curves have slopes of at most 1.13, and below -2 of at
  /// most |x| e^x.
  ORACLE_ANYWHERE Estimate damped(Estimate x, double factor) const {
    const double highest = x.value + x.error;
    const double slope = highest < -2 ? -highest * exp(highest) : 1.13;
    return {x.value * factor,
            slope * x.error + bound.activation * (fabs(x.value) + x.error) + bound.underflow};
  }

  ORACLE_ANYWHERE static Estimate times(Estimate x, Estimate y) {
    return {x.value * y.value, x.error * (fabs(y.value) + y.error) + fabs(x.value) * y.error};
  }

  ORACLE_ANYWHERE Estimate rounded(Estimate x) const {
    return {x.value, x.error + bound.output * (fabs(x.value) + x.error) + bound.underflow};
  }
};

}  // namespace gemm::oracle
