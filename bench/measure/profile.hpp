// Marks one launch for a profiler. See docs/profiling.md.
#pragma once

#include <string>

#include "measure/timer.hpp"

namespace gemm::measure {

/// `text` with an underscore for each character that ncu's --nvtx-include reads as syntax.
std::string nvtx_name(std::string text);

/// Flushes L2 if the cache is to be cold, then runs the launch once inside the NVTX ranges `kernel`
/// and, nested in it, `problem`. Nothing else runs inside them.
void run_in_ranges(const Launch& launch, const std::string& kernel, const std::string& problem,
                   const Device& device, Cache cache);

}  // namespace gemm::measure
