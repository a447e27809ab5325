// ldmatrix and stmatrix: a warp moves four 8 x 8 matrices of 16-bit elements between its registers
// and shared memory. Each lane names one 16-byte row, and has two elements of each matrix.
#pragma once

#include <cstdint>

namespace gemm {

#define GEMM_LOAD_MATRICES(form)                                                          \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])           \
               : "r"(row_address)                                                         \
               : "memory")
#define GEMM_STORE_MATRICES(form)                                            \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" form                          \
               ".shared.b16 [%4], {%0, %1, %2, %3};" ::"r"(words[0]),        \
               "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(row_address) \
               : "memory")

template <bool transposed>
// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it.
__device__ __forceinline__ void load_matrices(uint32_t* words, uint32_t row_address) {
  if constexpr (transposed) {
    GEMM_LOAD_MATRICES(".trans");
  } else {
    GEMM_LOAD_MATRICES("");
  }
}

/// From compute capability 9.0 on.
template <bool transposed>
__device__ __forceinline__ void store_matrices(uint32_t row_address, const uint32_t* words) {
  if constexpr (transposed) {
    GEMM_STORE_MATRICES(".trans");
  } else {
    GEMM_STORE_MATRICES("");
  }
}

#undef GEMM_LOAD_MATRICES
#undef GEMM_STORE_MATRICES

}  // namespace gemm
