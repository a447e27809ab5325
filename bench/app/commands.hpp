// Shell commands that run one case alone, as this run did.
#pragma once

#include <string>

#include "app/job.hpp"

namespace gemm::bench {

/// One word for a POSIX shell, quoted if need be.
std::string shell_word(const std::string& text);

std::string reproduce_command(const Task& task, const Options& options);
std::string profile_command(const Task& task, const Options& options);

}  // namespace gemm::bench
