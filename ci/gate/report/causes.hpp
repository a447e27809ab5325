// Why a case has its verdict, and what changed with it.
#pragma once

#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace gemm::gate {

// Sentences, and changes such as "registers: 128 -> 168".
std::vector<std::string> reasons(const Finding& finding);

// For each kernel whose cases have calls: their time, weighted by those.
std::vector<std::string> totals(const Comparison& comparison);

// What weakens the comparison as a whole.
std::vector<std::string> warnings(const Comparison& comparison);

}  // namespace gemm::gate
