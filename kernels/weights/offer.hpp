// Makes a kernel for any product with quantized weights, of one for those that are ready: their
// weights are packed and in B, and op(A) has K contiguous in whole, aligned vectors of 16 bytes.
#pragma once

#include <vector>

#include "gemm/kernel.hpp"
#include "weights/tiling.hpp"

namespace gemm::weights {

struct CompiledBlock {
  BlockShape shape;
  Plan (*plan)(const Problem& ready, const Configuration&);
};

struct ReadyKernel {
  cost::Model model;
  std::vector<CompiledBlock> blocks;  // the narrowest first
  /// Why it cannot take a ready problem, or null.
  const char* (*obstacle)(const Problem&) = [](const Problem&) -> const char* { return nullptr; };
};

Kernel make_kernel(KernelInfo info, const ReadyKernel& ready);

}  // namespace gemm::weights
