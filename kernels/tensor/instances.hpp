// Choosing among a kernel's instantiations.
#pragma once

#include <type_traits>

#include "gemm/problem.hpp"

namespace gemm::tensor {

/// Returns `pick(trans_a, trans_b)`, whose arguments are std::bool_constants.
template <class Pick>
auto pick_by_transposes(const Problem& p, Pick pick) {
  constexpr std::false_type no;
  constexpr std::true_type yes;
  if (p.trans_a) return p.trans_b ? pick(yes, yes) : pick(yes, no);
  return p.trans_b ? pick(no, yes) : pick(no, no);
}

}  // namespace gemm::tensor
