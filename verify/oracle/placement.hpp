// Allocates a trial's operands and reference, and says beforehand how much that takes.
#pragma once

#include <memory>
#include <vector>

#include "oracle/backend.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {

/// A trial's memory in row-major terms: for a column-major problem, `a` is the caller's B.
class Placement {
 public:
  Placement(const TrialSpec& spec, Backend& backend);

  Matrix a, b, c;
  Reference reference;  // without a product when A and B do not count

 private:
  std::vector<std::shared_ptr<void>> blocks_;
};

}  // namespace gemm::oracle
