// C = beta * C: all that is left of a product when alpha or k is 0.
#pragma once

#include <cuda_runtime_api.h>

#include "gemm/problem.hpp"

namespace gemm {

void scale_on_host(const Storage& storage, void* c, float beta);
void scale_on_device(const Storage& storage, void* c, float beta, cudaStream_t stream);

}  // namespace gemm
