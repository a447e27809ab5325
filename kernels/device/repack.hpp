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
  split,      // FP32 as 16-bit parts; each `split_block` of K becomes its parts, from low to high
};

inline constexpr int split_block = 64;
inline constexpr int bf16_parts = 3, fp16_parts = 2;

/// One operand as it is given and as the kernel reads it.
struct RepackedOperand {
  Repacking repacking = Repacking::none;
  Storage source{}, result{};
  bool source_k_major = false;                  // K runs along the contiguous rows
  size_t offset = 0;                            // of the copy, in the workspace
  size_t units_offset = 0, tallies_offset = 0;  // if its lines are scanned

  /// Rows of op(A), or columns of op(B).
  int64_t lines() const { return source_k_major ? source.rows : source.cols; }
  /// That differ.
  int64_t matrices() const { return source.stride == 0 ? 1 : source.batch; }
  bool k_major() const { return source_k_major != (repacking == Repacking::transpose); }
  const void* data(const void* given, const void* workspace) const {
    return repacking == Repacking::none ? given : static_cast<const char*>(workspace) + offset;
  }
};

struct Repack {
  RepackedOperand a, b;
  size_t workspace_bytes = 0;  // a multiple of 256, from the workspace's start
  bool scans = false;          // to split into FP16 parts where those suffice
  size_t faults_offset = 0;

  bool any() const { return workspace_bytes != 0; }
  bool splits() const { return a.repacking == Repacking::split || b.repacking == Repacking::split; }
};

/// `align` if the operand's rows are not 16-byte aligned, as TMA and vector loads need.
inline Repacking align_if_needed(const Storage& storage) {
  return storage.rows_aligned(16) ? Repacking::none : Repacking::align;
}

Repack plan_repack(const Problem& problem, Repacking a, Repacking b);

/// Splits both operands. With `scans`, K is at most `deepest_scaled_line`.
Repack plan_split(const Problem& problem, bool scans);

/// Loads the kernels that it needs. Returns whether they can overlap the kernels before them.
bool prepare_repack(const Repack& repack);

/// It takes both operands at once, and lets the next kernel start early.
void run_repack(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream, bool overlap = false);

}  // namespace gemm
