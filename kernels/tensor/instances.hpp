// Choosing among a kernel's instantiations, and asking what one was compiled for.
#pragma once

#include <type_traits>

#include "gemm/cuda_check.hpp"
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

/// Whether the function has clusters and dependent launch. A new GPU may be running old PTX.
inline bool has_hopper_code(const void* function) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, function), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

}  // namespace gemm::tensor
