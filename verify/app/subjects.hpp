// The kernels that a run tests.
#pragma once

#include <vector>

#include "app/options.hpp"
#include "support/kernel_set.hpp"

namespace gemm::verify {

using Subject = support::PackedKernel;

/// Ordered by types. Throws std::exception, with a message for the user.
std::vector<Subject> select_subjects(const Options& options);

}  // namespace gemm::verify
