// The life of one case inside the worker: plan, verify, measure, verify again.
#pragma once

#include "app/job.hpp"
#include "app/result.hpp"
#include "app/session.hpp"

namespace gemm::bench {

/// Whatever goes wrong is in the result, which then has no time.
Result measure_case(Session& session, const Task& task);

/// Verifies the case, which also warms it, and launches it once more inside its NVTX ranges.
Result profile_case(Session& session, const Task& task);

}  // namespace gemm::bench
