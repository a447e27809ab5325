// The kernels that a run tests.
#pragma once

#include <vector>

#include "app/cases.hpp"
#include "app/options.hpp"
#include "subject/kernel_set.hpp"

namespace gemm::verify {

struct Subject : subject::PackedKernel {
  Cases given = {};  // by --shapes and --suite

  /// "<types>/<kernel>"
  std::string name() const { return std::string(to_string(info.types)) + '/' + info.name; }
  std::vector<Problem> known() const;
};

/// Ordered by types. Throws std::exception, with a message for the user.
std::vector<Subject> select_subjects(const Options& options);

}  // namespace gemm::verify
