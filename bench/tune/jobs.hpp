// What there is to tune: one job for each entry of the table.
#pragma once

#include <string>
#include <vector>

#include "subject/kernel_set.hpp"
#include "tune/options.hpp"

namespace gemm::tune {

struct Job {
  suites::Case item;  // row-major, as tables are
  subject::PackedKernel kernel;
};

/// Smallest first, so that the large problems get the time that the small ones leave. Throws
/// std::exception, with a message for the user.
std::vector<Job> select_jobs(const Options& options);

}  // namespace gemm::tune
