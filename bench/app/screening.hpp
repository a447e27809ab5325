// A square, dense case with alpha = 1 and beta = 0 cannot tell whether a kernel heeds its
// arguments. So each kernel must also get one small product right in which they all matter.
#pragma once

#include <string>

#include "app/job.hpp"
#include "app/pulse.hpp"
#include "gemm/loader.hpp"

namespace gemm::bench {

/// What the task's kernel got wrong. Empty if nothing, or if it declines the product.
std::string screen(const PackContext& context, const Task& task, const Options& options,
                   Pulse& pulse);

}  // namespace gemm::bench
