// Applies an epilogue to a product that is already stored, or to none.
#pragma once

#include <cuda_runtime_api.h>

#include "gemm/problem.hpp"

namespace gemm {

/// Loads the kernels that the pass may need, or throws.
void prepare_epilogue_pass(const Problem& problem);

/// D = f(product + beta * C + bias), for a row-major problem whose output is not empty. `product`
/// lies as the C of product_of(problem) does, and may be D itself. If it is null, it counts as 0.
void run_epilogue_pass(const Problem& problem, Operands operands, const void* product, bool on_host,
                       cudaStream_t stream);

}  // namespace gemm
