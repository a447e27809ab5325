// The time below which a launch cannot have done its work.
#pragma once

#include "gemm/device.hpp"
#include "gemm/problem.hpp"
#include "measure/timer.hpp"

namespace gemm::measure {

/// Lower than the roofline's time: it allows for any unit that can give the types' accuracy, for
/// what may stay in L2, and for a clock above the stated one. What is not known of the card is left
/// out.
double least_us(const Device& device, const Problem& problem, Cache cache);

}  // namespace gemm::measure
