// An operand in any layout, and the way of copying it that its layout allows.
#pragma once

#include <cstdint>

#include "gemm/problem.hpp"
#include "simt/window.cuh"

namespace gemm::simt {

/// How an operand is copied.
enum class Access : int {
  transposing,  // k is contiguous in memory: a float at a time
  elements,     // k counts the rows, which are not aligned: a float at a time
  runs,         // k counts the rows, which are whole aligned runs: 16 bytes at a time
};

inline Access access_of(const Storage& storage, bool k_contiguous) {
  if (k_contiguous) return Access::transposing;
  const bool whole_runs = storage.rows_aligned(sizeof(float4)) && storage.cols % run == 0;
  return whole_runs ? Access::runs : Access::elements;
}
inline Access access_a(const Problem& problem) { return access_of(problem.a(), !problem.trans_a); }
inline Access access_b(const Problem& problem) { return access_of(problem.b(), problem.trans_b); }

/// op(A) or op(B). An "index" is one of op(A)'s `size` rows, or one of op(B)'s `size` columns.
struct Operand {
  const float* first;
  int64_t ld, size;
  Access access;

  __device__ bool k_contiguous() const { return access == Access::transposing; }
};

}  // namespace gemm::simt
