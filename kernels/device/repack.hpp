// Copies A or B into the workspace in a form that a fast kernel can take.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "gemm/problem.hpp"

namespace gemm {

enum class Repacking {
  none,
  align,      // the same matrix, with rows on 128-byte boundaries
  transpose,  // its transpose, aligned likewise; for elements of 1 or 4 bytes
  split,  // FP32 as three BF16 parts; each `split_block` of K becomes low, middle and high parts
};

inline constexpr int split_block = 64;
inline constexpr int split_parts = 3;

/// One operand as it is given and as the kernel reads it.
struct RepackedOperand {
  Repacking repacking = Repacking::none;
  Storage source{}, result{};
  bool source_k_major = false;  // K runs along the contiguous rows
  size_t offset = 0;            // of the copy, in the workspace

  bool k_major() const { return source_k_major != (repacking == Repacking::transpose); }
  const void* data(const void* given, const void* workspace) const {
    return repacking == Repacking::none ? given : static_cast<const char*>(workspace) + offset;
  }
};

struct Repack {
  RepackedOperand a, b;
  size_t workspace_bytes = 0;  // a multiple of 256, from the workspace's start

  bool any() const { return workspace_bytes != 0; }
};

/// `align` if the operand's rows are not 16-byte aligned, as TMA and vector loads need.
inline Repacking align_if_needed(const Storage& storage) {
  return storage.rows_aligned(16) ? Repacking::none : Repacking::align;
}

Repack plan_repack(const Problem& problem, Repacking a, Repacking b);

/// Loads the kernel, if it is needed.
void prepare_repack(const Repack& repack);

/// One launch for both operands, or none. It lets the next kernel start early.
void run_repack(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream);

}  // namespace gemm
