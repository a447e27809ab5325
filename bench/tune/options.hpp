// The command line of gemm_tune. See docs/tuning.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/timer.hpp"
#include "suites/cases.hpp"

namespace gemm::tune {

enum ExitCode { exit_done = 0, exit_kernel_failed = 1, exit_usage = 2, exit_no_gpu = 4 };

struct Options {
  suites::Selection selection;
  std::vector<std::string> packs;
  std::string out, log;
  measure::Cache cache = measure::Cache::cold;
  int device = 0;
  double budget_s = 300;
  double timeout_s = 30;
  size_t max_candidates = 64;
  uint64_t seed = 1;
};

/// Returns an exit code if the program has nothing more to do.
std::optional<int> parse_options(int argc, char** argv, Options& options);

}  // namespace gemm::tune
