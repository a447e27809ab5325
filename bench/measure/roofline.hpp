// The most that a card can do, from its own SM count, clock and memory bus.
#pragma once

#include <optional>

#include "gemm/device.hpp"
#include "gemm/problem.hpp"

namespace gemm::measure {

/// The dense arithmetic peak at the highest SM clock, which for a GeForce card is above its
/// datasheet's. Empty for a model whose rates are not known.
std::optional<double> peak_tflops(const Device& device, Types types);

/// The time that the arithmetic or the memory traffic takes at its peak, whichever is longer.
std::optional<double> roofline_us(const Device& device, const Problem& problem);

}  // namespace gemm::measure
