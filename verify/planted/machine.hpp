// What differs between the planted pack for the host and the one for the GPU. Each defines these.
#pragma once

#include <cstddef>
#include <memory>

#include "gemm/kernel.hpp"
#include "planted/faults.hpp"

namespace gemm::planted {

Architectures architectures();
/// Decides, computes, then tampers. It also commits the faults of how a product is launched.
void enqueue(const Product& product, cudaStream_t stream);
/// Filled with zeros.
std::shared_ptr<void> allocate(size_t bytes);
void copy(void* to, const void* from, size_t bytes, cudaStream_t stream);

}  // namespace gemm::planted
