// Fixed kernels that each meet one limit of the card, so that the gate can tell a slower card from
// a slower kernel. They share no code with any kernel that is measured.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "measure/timer.hpp"

namespace gemm::measure {

/// Raised whenever a probe changes.
inline constexpr int probe_version = 1;

/// The times in microseconds of "tensor", "fma", "memory" and "launch". One that the card cannot
/// run is left out, and all are if it has no room for them.
std::vector<std::pair<std::string, double>> run_probes(Stopwatch& stopwatch);

}  // namespace gemm::measure
