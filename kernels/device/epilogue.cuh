// C = alpha * sum + beta * C, straight from registers. C is not read when beta is 0.
#pragma once

#include <cstdint>

#include "device/args.cuh"
#include "device/elements.cuh"

namespace gemm {

/// Updates C[row][col], if it exists.
template <class Out>
__device__ __forceinline__ void store_element(const Output<Out>& out, int64_t row, int64_t col,
                                              float sum) {
  if (row >= out.m || col >= out.n) return;
  Out* target = out.c + row * out.ldc + col;
  float value = out.alpha * sum;
  if (out.beta != 0) value = fmaf(out.beta, static_cast<float>(*target), value);
  *target = static_cast<Out>(value);
}

/// Updates `count` elements from C[row][col] on, as one vector where edge and alignment allow.
template <int count, class Out>
__device__ __forceinline__ void store_run(const Output<Out>& out, int64_t row, int64_t col,
                                          const float* sums) {
  using Run = Vector<Out, count>;
  if (row >= out.m) return;
  Out* first = out.c + row * out.ldc + col;
  if (col + count > out.n || reinterpret_cast<uintptr_t>(first) % sizeof(Run) != 0) {
#pragma unroll
    for (int i = 0; i < count; ++i) store_element(out, row, col + i, sums[i]);
    return;
  }
  Run run{};
  if (out.beta != 0) run = *reinterpret_cast<const Run*>(first);
#pragma unroll
  for (int i = 0; i < count; ++i) {
    const float old = static_cast<float>(run.values[i]);
    run.values[i] = static_cast<Out>(fmaf(out.beta, old, out.alpha * sums[i]));
  }
  *reinterpret_cast<Run*>(first) = run;
}

/// store_run for sums that may be of C's transpose; `row` and `col` are the sums' own.
template <class Out, int count>
__device__ __forceinline__ void store_sums(const Output<Out>& out, bool transposed, int64_t row,
                                           int64_t col, const float (&sums)[count]) {
  if (!transposed) return store_run<count>(out, row, col, sums);
#pragma unroll
  for (int i = 0; i < count; ++i) store_element(out, col + i, row, sums[i]);
}

}  // namespace gemm
