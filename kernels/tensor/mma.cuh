// The warp-wide 16 x 8 matrix instruction of each type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/elements.cuh"

namespace gemm::tensor {

/// One thread's share of 16 rows of A, or 16 columns of B, over 32 bytes of K.
struct Fragment {
  uint32_t words[4];
};

/// How a type's inputs lie in shared memory. Ampere has no FP8, and FP16 holds every E4M3 value.
template <Types types>
using Stored = std::conditional_t<types == Types::e4m3, __half, typename Elements<types>::In>;

__device__ __forceinline__ uint32_t load_word(uint32_t address) {
  uint32_t word;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(address) : "memory");
  return word;
}

/// Tensor cores would truncate FP32 inputs, which biases every sum towards zero.
__device__ __forceinline__ void round_to_tf32(Fragment& fragment) {
#pragma unroll
  for (uint32_t& word : fragment.words) {
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
  }
}

#define GEMM_MMA_INTO_FLOATS(shape, input)                                   \
  asm("mma.sync.aligned." shape ".row.col.f32." input "." input              \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums_[0]), "+f"(sums_[1]), "+f"(sums_[2]), "+f"(sums_[3])       \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b[0]), "r"(b[1]))

/// One thread's share of 16 x 8 sums: two neighbours in row lane / 4, and two 8 rows below.
template <Types types>
class Accumulator {
 public:
  __device__ __forceinline__ void add_product(const Fragment& a, const uint32_t* b) {
    if constexpr (types == Types::tf32) {
      GEMM_MMA_INTO_FLOATS("m16n8k8", "tf32");
    } else if constexpr (types == Types::bf16) {
      GEMM_MMA_INTO_FLOATS("m16n8k16", "bf16");
    } else {
      GEMM_MMA_INTO_FLOATS("m16n8k16", "f16");
    }
  }

  __device__ __forceinline__ float2 pair(int half) const {
    return {sums_[2 * half], sums_[2 * half + 1]};
  }

 private:
  float sums_[4] = {};
};

#undef GEMM_MMA_INTO_FLOATS

template <>
class Accumulator<Types::f16_acc16> {
 public:
  __device__ __forceinline__ void add_product(const Fragment& a, const uint32_t* b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 "
        "{%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
        : "+r"(pairs_[0]), "+r"(pairs_[1])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b[0]), "r"(b[1]));
  }

  __device__ __forceinline__ float2 pair(int half) const {
    return {__half2float(__ushort_as_half(pairs_[half] & 0xffff)),
            __half2float(__ushort_as_half(pairs_[half] >> 16))};
  }

 private:
  uint32_t pairs_[2] = {};
};

}  // namespace gemm::tensor
