// Allocates a trial's operands and reference, and says beforehand how much that takes.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "gemm/operand_list.hpp"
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

  /// Without data if the problem has none. D is the output, and so may be C.
  const Matrix& operator[](Role role) const { return matrices_[static_cast<size_t>(role)]; }
  bool has_own_d() const { return (*this)[Role::d].data != (*this)[Role::c].data; }
  Operands addresses() const;

  /// Makes room for the inputs of `problem`, the dequantized one, that are not this one's too.
  void add_dequantized(const Problem& problem, Backend& backend);

  std::vector<Role> roles;            // with memory of their own, and known contents
  std::array<Matrix, 2> dequantized;  // of a and b
  LineUpdate* updates = nullptr;      // of a's lines, then of b's; null when A and B do not count

 private:
  Matrix& at(Role role) { return matrices_[static_cast<size_t>(role)]; }
  Matrix place(const Storage& storage, bool guard_bands, Backend& backend);

  std::array<Matrix, all_roles.size()> matrices_;
  std::vector<std::shared_ptr<void>> blocks_;
};

/// Room for the product and the norms; empty when A and B do not count.
std::shared_ptr<void> allocate_reference(const TrialSpec& spec, Backend& backend);

/// Without a product if `memory` is null.
Reference reference_of(const Problem& problem, const Placement& operands, const Groups& groups,
                       void* memory);

}  // namespace gemm::oracle
