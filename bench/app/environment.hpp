// The context of a result file: what was measured, on what, and how.
#pragma once

#include "app/job.hpp"
#include "app/result.hpp"
#include "gemm/device.hpp"

namespace gemm::bench {

/// Its strings are the context. Its numbers are "capability" (0 without a GPU, and then the
/// message says why) and "free_bytes", the GPU memory that is left for a case.
Result describe_environment(const Job& job, const Device& device);

}  // namespace gemm::bench
