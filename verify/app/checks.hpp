// The checks that gemm_verify applies. Each pair of a check and a kernel is one test.
#pragma once

#include <vector>

#include "app/examiner.hpp"

namespace gemm::verify {

struct Check {
  const char* name;
  bool (*applies_to)(const Subject&, const Options&);
  void (*run)(Examiner&);
  bool needs_only_sizes = false;  // so that it also serves a user's own operation
};

const std::vector<Check>& all_checks();

}  // namespace gemm::verify
