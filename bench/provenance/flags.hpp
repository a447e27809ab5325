// Compiler flags, as they can be compared between machines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemm::provenance {

/// The flags on one line. Those that only ask for warnings or reports are left out, and a path that
/// is absolute or leaves the project reads "...".
std::string portable_flags(const std::vector<std::string_view>& flags);

}  // namespace gemm::provenance
