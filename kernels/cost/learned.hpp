// The two estimates whose coefficients gemm_fit learns. bench/fit/model.py is their twin.
#pragma once

#include <array>

#include "cost/features.hpp"

namespace gemm::cost {

/// Sums of terms with positive coefficients. The first is always spent; the others are limits that
/// overlap each other.
using Sums = std::array<float, 8>;

Sums sums_of(Model model, const Terms& terms);
float rough_us(const Sums& sums);

/// A small neural network that corrects the rough estimates of one setting's sketches.
class Correction {
 public:
  /// Whether it has learned from a GPU of this architecture.
  static bool knows(const Device& device);

  Correction(Model model, const CommonInputs& inputs);
  float factor(const Inputs& inputs, const Sums& sums) const;

  static constexpr size_t width = 64;

 private:
  std::array<float, width> start_;  // of the first layer
};

}  // namespace gemm::cost
