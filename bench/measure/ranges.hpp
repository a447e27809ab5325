// NVTX ranges around launches, by which a profiler selects them. See docs/profiling.md.
#pragma once

#include <string>

#include "oracle/trial.hpp"

namespace gemm::measure {

/// `text` with an underscore for each character that ncu's --nvtx-include reads as syntax.
std::string nvtx_name(std::string text);

/// The same launch inside the range `kernel` and, nested in it, `problem`. Nothing else runs there.
oracle::Launch in_ranges(oracle::Launch launch, const std::string& kernel, const Problem& problem);

}  // namespace gemm::measure
