// The kernels that a run tests.
#pragma once

#include <vector>

#include "app/options.hpp"
#include "gemm/loader.hpp"

namespace gemm::verify {

struct Subject {
  KernelInfo info;
  Pack pack;
  bool loaded = false;  // from --load

  bool is_auto() const { return !loaded && info.name == "auto"; }
  bool on_host() const { return info.architectures.is_host(); }
};

/// Ordered by types. Throws std::exception, with a message for the user.
std::vector<Subject> select_subjects(const Options& options);

}  // namespace gemm::verify
