// Makes a kernel for any product with quantized weights, of one for those that are ready: their
// weights are packed and in B, and op(A) has K contiguous in whole, aligned vectors of 16 bytes.
#pragma once

#include <functional>
#include <string>

#include "gemm/kernel.hpp"

namespace gemm::weights {

using ReadyOffer = std::function<Offer(const Problem&, const Device&)>;

Kernel make_kernel(std::string name, Types types, Architectures architectures, ReadyOffer offer);

}  // namespace gemm::weights
