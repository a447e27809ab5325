// The baseline file: one case a line, sorted by name, with no host name or path.
#pragma once

#include <string>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

constexpr std::string_view baseline_version_key = "gemm_baseline_version";
constexpr int baseline_version = 1;

std::vector<Case> baseline_cases(const std::string& path, const std::vector<Record>& records);
std::string baseline_json(const Run& baseline);

// `place` itself if it is a file, else <place>/<gpu>/baseline.json. A place that does not exist is
// a file if it ends in .json.
std::string baseline_path(const std::string& place, const Run& results);

}  // namespace gemm::gate
