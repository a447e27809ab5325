// The HTML report: one file that loads nothing else.
#pragma once

#include <optional>
#include <string>

#include "judge/comparison.hpp"
#include "page/history.hpp"

namespace gemm::gate {

std::string html_page(const History& history, const std::optional<Comparison>& comparison);

// The ladder of each type, as an SVG file. Refuses a run that has none.
std::string ladder_svg(const Run& run);

}  // namespace gemm::gate
