// Allocates a trial's operands and reference, and says beforehand how much that takes.
#pragma once

#include <memory>
#include <vector>

#include "oracle/backend.hpp"
#include "oracle/groups.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {

/// One set of operands in row-major terms: for a column-major problem, `a` is the caller's B.
class Placement {
 public:
  Placement(const TrialSpec& spec, Backend& backend);

  /// Takes the same memory for a plain problem of the same sizes that lies in it differently.
  void reinterpret(const Problem& from, const Problem& to);

  bool has_own_d() const { return d.data != c.data; }

  Matrix a, b, c;
  Matrix d;  // the output, which may be C
  // These are without data if the problem has none. All but the bias are one row of words.
  Matrix bias, scale_a, scale_b, offsets;
  LineUpdate* updates = nullptr;  // of a's lines, then of b's; null when A and B do not count

 private:
  std::vector<std::shared_ptr<void>> blocks_;
};

/// Room for the product and the norms; empty when A and B do not count.
std::shared_ptr<void> allocate_reference(const TrialSpec& spec, Backend& backend);

/// Without a product if `memory` is null.
Reference reference_of(const Problem& problem, const Placement& operands, const Groups& groups,
                       void* memory);

}  // namespace gemm::oracle
