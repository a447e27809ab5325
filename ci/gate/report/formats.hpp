// A comparison as text, for people and for programs.
#pragma once

#include <string>

#include "judge/comparison.hpp"

namespace gemm::gate {

std::string terminal_report(const Comparison& comparison);
std::string markdown_report(const Comparison& comparison);
std::string junit_report(const Comparison& comparison);
std::string json_report(const Comparison& comparison);

// A line with the --benchmark_filter of the slower and noisy cases; empty when there are none.
std::string suspects_filter(const Comparison& comparison);

}  // namespace gemm::gate
