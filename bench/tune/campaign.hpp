// The parent process's side of gemm_tune: it shares out the time, outlives crashes and hangs, shows
// progress and saves results.
#pragma once

#include "tune/options.hpp"

namespace gemm::tune {

/// Returns the exit code. Throws std::exception, with a message for the user.
int run_campaign(const Options& options);

}  // namespace gemm::tune
