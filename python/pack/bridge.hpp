// What passes between this library and gemm_suite/_bridge.py, which mirrors these structures.
#pragma once

#include <cstdint>

struct CUstream_st;

namespace gemm::python {

/// A view of op(A), op(B), their scales, the output or C. Strides are in elements.
struct Operand {
  const void* data;
  int64_t shape[2], strides[2];
  int64_t groups = 0, group_stride = 0;  // if there is one for each group
};

struct Call {
  const char* kernel;  // "<types>/<name>"
  int32_t is_set_up;
  int32_t gpu;  // -1 for the host
  const char* epilogue;
  Operand a, b, output, c;
  const void* bias;  // null if the epilogue has none
  int64_t bias_length;
  const char* scales;
  Operand scale_a, scale_b;  // without data if there are none
  const int32_t* offsets;    // one for each of b's groups
  int32_t fast_accum;
  float alpha, beta;
  CUstream_st* stream;
  /// Set if the function returned the product, in the output's layout. It lasts until the next
  /// launch on this output, or the next `prepare`.
  const void* result;
  int64_t result_ld;
};

/// Python fills in all but `file`. An entry that returns other than 0 has set `error`.
struct Table {
  using Entry = int32_t (*)(Call*);

  const char* file;
  Entry prepare, launch;
  Entry identify;  // sets `versions` and `code_hash`
  const char *error, *versions, *code_hash;
};

}  // namespace gemm::python
