// Compact output for hundreds of tests: failures in full, one line for each check, and a summary.
#pragma once

#include <map>
#include <set>
#include <string>

namespace gemm::verify {

/// Replaces GoogleTest's console output.
void install_compact_printer();

/// What the tests' results do not hold. Kernels go by "<types>/<kernel>".
struct Remarks {
  std::map<std::string, std::set<std::string>> not_tested;  // the kernels for each reason
  std::map<std::string, std::string> advice;                // for each kernel that failed
};

/// After the tests: the largest errors, what was not tested, the wrong kernels and the totals.
void print_summary(const Remarks& remarks);

}  // namespace gemm::verify
