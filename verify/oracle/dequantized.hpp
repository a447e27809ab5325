// The 16-bit product of a quantized one's values, which stands in as its peer where cuBLAS lacks
// it.
#pragma once

#include <optional>

#include "gemm/problem.hpp"

namespace gemm::oracle {

/// Its inputs of codes are dense, and lie the same way round. Nothing if the problem has no such
/// input, or an output that no 16-bit product has.
std::optional<Problem> dequantized(const Problem& problem);

}  // namespace gemm::oracle
