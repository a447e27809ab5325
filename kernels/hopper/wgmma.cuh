// Warpgroup matrix instructions: 64 x n outputs, over 32 bytes of K, run asynchronously.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/elements.cuh"

namespace gemm::hopper {

/// Tells wgmma where an operand lies in shared memory. Both forms use the 128-byte swizzle.
/// K-major: a row holds 128 bytes of K. Otherwise: boxes of 64 K-rows, each 64 elements wide.
/// `instruction` says which 32 bytes of K are meant. What is `moved`, in units of 16 bytes, costs
/// a loop only one addition.
template <bool k_major>
__device__ __forceinline__ uint64_t descriptor(uint32_t offset, int instruction, int moved = 0) {
  constexpr uint32_t instruction_bytes = k_major ? 32 : 16 * 128;
  constexpr uint32_t next_box = k_major ? 1 : 8192 / 16;
  constexpr uint32_t next_eight_rows = 1024 / 16;
  constexpr uint32_t swizzle_128 = 1;
  const uint32_t low =
      (offset & 0x3FFFF) / 16 + (next_box << 16) + moved + instruction * instruction_bytes / 16;
  return low | uint64_t{next_eight_rows | swizzle_128 << 30} << 32;
}

/// Opens a group of wgmma, after any other instruction has touched their registers.
__device__ __forceinline__ void wgmma_begin() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int pending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// Keeps the compiler from moving uses of the sums across a wgmma_wait or a wgmma_begin.
__device__ __forceinline__ void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }
__device__ __forceinline__ void pin(int32_t& sum) { asm volatile("" : "+r"(sum)::"memory"); }
template <class Sum, int count>
__device__ __forceinline__ void pin(Sum (&sums)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) pin(sums[i]);
}

/// An instruction's n, as a type.
template <int columns>
using Width = std::integral_constant<int, columns>;

// PTX wants every register spelt out. The sums are operands 0 to n/2 - 1, and the macros take the
// numbers of the operands that follow them.
// clang-format off
#define GEMM_REGISTERS_8 "%0, %1, %2, %3"
#define GEMM_REGISTERS_16 GEMM_REGISTERS_8 ", %4, %5, %6, %7"
#define GEMM_REGISTERS_32 GEMM_REGISTERS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define GEMM_REGISTERS_48 GEMM_REGISTERS_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define GEMM_REGISTERS_64 GEMM_REGISTERS_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define GEMM_REGISTERS_80 GEMM_REGISTERS_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define GEMM_REGISTERS_96 GEMM_REGISTERS_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define GEMM_REGISTERS_112 GEMM_REGISTERS_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define GEMM_REGISTERS_128 GEMM_REGISTERS_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define GEMM_REGISTERS_144 GEMM_REGISTERS_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define GEMM_REGISTERS_160 GEMM_REGISTERS_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define GEMM_REGISTERS_176 GEMM_REGISTERS_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define GEMM_REGISTERS_192 GEMM_REGISTERS_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define GEMM_REGISTERS_208 GEMM_REGISTERS_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define GEMM_REGISTERS_224 GEMM_REGISTERS_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define GEMM_REGISTERS_240 GEMM_REGISTERS_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define GEMM_REGISTERS_256 GEMM_REGISTERS_240 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define GEMM_REGISTERS_104 GEMM_REGISTERS_96 ", %48, %49, %50, %51"
#define GEMM_REGISTERS_120 GEMM_REGISTERS_112 ", %56, %57, %58, %59"
#define GEMM_FOUR_SUMS(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define GEMM_EIGHT_SUMS(i) GEMM_FOUR_SUMS(i), GEMM_FOUR_SUMS((i) + 4)
#define GEMM_SUMS_8 GEMM_FOUR_SUMS(0)
#define GEMM_SUMS_16 GEMM_EIGHT_SUMS(0)
#define GEMM_SUMS_32 GEMM_SUMS_16, GEMM_EIGHT_SUMS(8)
#define GEMM_SUMS_48 GEMM_SUMS_32, GEMM_EIGHT_SUMS(16)
#define GEMM_SUMS_64 GEMM_SUMS_48, GEMM_EIGHT_SUMS(24)
#define GEMM_SUMS_80 GEMM_SUMS_64, GEMM_EIGHT_SUMS(32)
#define GEMM_SUMS_96 GEMM_SUMS_80, GEMM_EIGHT_SUMS(40)
#define GEMM_SUMS_112 GEMM_SUMS_96, GEMM_EIGHT_SUMS(48)
#define GEMM_SUMS_128 GEMM_SUMS_112, GEMM_EIGHT_SUMS(56)
#define GEMM_SUMS_144 GEMM_SUMS_128, GEMM_EIGHT_SUMS(64)
#define GEMM_SUMS_160 GEMM_SUMS_144, GEMM_EIGHT_SUMS(72)
#define GEMM_SUMS_176 GEMM_SUMS_160, GEMM_EIGHT_SUMS(80)
#define GEMM_SUMS_192 GEMM_SUMS_176, GEMM_EIGHT_SUMS(88)
#define GEMM_SUMS_208 GEMM_SUMS_192, GEMM_EIGHT_SUMS(96)
#define GEMM_SUMS_224 GEMM_SUMS_208, GEMM_EIGHT_SUMS(104)
#define GEMM_SUMS_240 GEMM_SUMS_224, GEMM_EIGHT_SUMS(112)
#define GEMM_SUMS_256 GEMM_SUMS_240, GEMM_EIGHT_SUMS(120)
#define GEMM_SUMS_104 GEMM_SUMS_96, GEMM_FOUR_SUMS(48)
#define GEMM_SUMS_120 GEMM_SUMS_112, GEMM_FOUR_SUMS(56)

#define GEMM_WGMMA(width, types, ADD, operands, ...)                                            \
  asm volatile("{.reg .pred add; setp.ne.b32 add, %" #ADD ", 0;\n"                              \
               "wgmma.mma_async.sync.aligned.m64n" #width types " {" GEMM_REGISTERS_##width "}, " \
               operands ";}" : GEMM_SUMS_##width : "r"(static_cast<int>(add)), __VA_ARGS__)

#define GEMM_WGMMA_16BIT(width, types, ADD, I1, I2, I3, I4, I5, I6)                             \
  GEMM_WGMMA(width, types, ADD,                                                                 \
             "{%" #I1 ", %" #I2 ", %" #I3 ", %" #I4 "}, %" #I5 ", add, 1, 1, %" #I6,            \
             "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(b_k_major ? 0 : 1))

#define GEMM_DEFINE_WGMMA(width, ADD, I1, I2, I3, I4, I5, I6)                                   \
  template <class In, bool a_k_major, bool b_k_major>                                           \
  __device__ __forceinline__ void wgmma(Width<width>, float* d, uint64_t a, uint64_t b, bool add) { \
    if constexpr (std::is_same_v<In, __half>) {                                                 \
      GEMM_WGMMA(width, "k16.f32.f16.f16", ADD, "%" #I1 ", %" #I2 ", add, 1, 1, %" #I3 ", %" #I4, \
                 "l"(a), "l"(b), "n"(a_k_major ? 0 : 1), "n"(b_k_major ? 0 : 1));               \
    } else if constexpr (std::is_same_v<In, __nv_bfloat16>) {                                   \
      GEMM_WGMMA(width, "k16.f32.bf16.bf16", ADD, "%" #I1 ", %" #I2 ", add, 1, 1, %" #I3 ", %" #I4, \
                 "l"(a), "l"(b), "n"(a_k_major ? 0 : 1), "n"(b_k_major ? 0 : 1));               \
    } else if constexpr (std::is_same_v<In, E4m3>) {                                            \
      GEMM_WGMMA(width, "k32.f32.e4m3.e4m3", ADD, "%" #I1 ", %" #I2 ", add, 1, 1", "l"(a), "l"(b)); \
    } else {                                                                                    \
      GEMM_WGMMA(width, "k8.f32.tf32.tf32", ADD, "%" #I1 ", %" #I2 ", add, 1, 1", "l"(a), "l"(b)); \
    }                                                                                           \
  }                                                                                             \
  __device__ __forceinline__ void wgmma_tf32(float (&d)[(width) / 2], const uint32_t (&a)[4],   \
                                             uint64_t b, bool add) {                            \
    GEMM_WGMMA(width, "k8.f32.tf32.tf32", ADD,                                                  \
               "{%" #I1 ", %" #I2 ", %" #I3 ", %" #I4 "}, %" #I5 ", add, 1, 1",                 \
               "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                             \
  }                                                                                             \
  template <class In, bool b_k_major>                                                           \
  __device__ __forceinline__ void wgmma_16bit(float (&d)[(width) / 2], const uint32_t (&a)[4],  \
                                              uint64_t b, bool add) {                           \
    if constexpr (std::is_same_v<In, __half>) {                                                 \
      GEMM_WGMMA_16BIT(width, "k16.f32.f16.f16", ADD, I1, I2, I3, I4, I5, I6);                  \
    } else {                                                                                    \
      GEMM_WGMMA_16BIT(width, "k16.f32.bf16.bf16", ADD, I1, I2, I3, I4, I5, I6);                \
    }                                                                                           \
  }

/// wgmma: d = a * b (+ d if `add`), from descriptors, in the first sums of d. Only 16-bit operands
/// can be other than K-major. wgmma_tf32 and wgmma_16bit: the same with a in registers.
GEMM_DEFINE_WGMMA(8, 4, 5, 6, 7, 8, 9, 10)
GEMM_DEFINE_WGMMA(16, 8, 9, 10, 11, 12, 13, 14)
GEMM_DEFINE_WGMMA(32, 16, 17, 18, 19, 20, 21, 22)
GEMM_DEFINE_WGMMA(48, 24, 25, 26, 27, 28, 29, 30)
GEMM_DEFINE_WGMMA(64, 32, 33, 34, 35, 36, 37, 38)
GEMM_DEFINE_WGMMA(80, 40, 41, 42, 43, 44, 45, 46)
GEMM_DEFINE_WGMMA(96, 48, 49, 50, 51, 52, 53, 54)
GEMM_DEFINE_WGMMA(104, 52, 53, 54, 55, 56, 57, 58)
GEMM_DEFINE_WGMMA(112, 56, 57, 58, 59, 60, 61, 62)
GEMM_DEFINE_WGMMA(120, 60, 61, 62, 63, 64, 65, 66)
GEMM_DEFINE_WGMMA(128, 64, 65, 66, 67, 68, 69, 70)
GEMM_DEFINE_WGMMA(144, 72, 73, 74, 75, 76, 77, 78)
GEMM_DEFINE_WGMMA(160, 80, 81, 82, 83, 84, 85, 86)
GEMM_DEFINE_WGMMA(176, 88, 89, 90, 91, 92, 93, 94)
GEMM_DEFINE_WGMMA(192, 96, 97, 98, 99, 100, 101, 102)
GEMM_DEFINE_WGMMA(208, 104, 105, 106, 107, 108, 109, 110)
GEMM_DEFINE_WGMMA(224, 112, 113, 114, 115, 116, 117, 118)
GEMM_DEFINE_WGMMA(240, 120, 121, 122, 123, 124, 125, 126)
GEMM_DEFINE_WGMMA(256, 128, 129, 130, 131, 132, 133, 134)

// The same lists, of integers.
#undef GEMM_FOUR_SUMS
#define GEMM_FOUR_SUMS(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define GEMM_DEFINE_INT8_WGMMA(width, ADD, I1, I2)                                              \
  template <class In, bool a_k_major, bool b_k_major>                                           \
  __device__ __forceinline__ void wgmma(Width<width>, int32_t* d, uint64_t a, uint64_t b, bool add) { \
    GEMM_WGMMA(width, "k32.s32.s8.s8", ADD, "%" #I1 ", %" #I2 ", add", "l"(a), "l"(b));         \
  }

GEMM_DEFINE_INT8_WGMMA(16, 8, 9, 10)
GEMM_DEFINE_INT8_WGMMA(32, 16, 17, 18)
GEMM_DEFINE_INT8_WGMMA(48, 24, 25, 26)
GEMM_DEFINE_INT8_WGMMA(64, 32, 33, 34)
GEMM_DEFINE_INT8_WGMMA(80, 40, 41, 42)
GEMM_DEFINE_INT8_WGMMA(96, 48, 49, 50)
GEMM_DEFINE_INT8_WGMMA(112, 56, 57, 58)
GEMM_DEFINE_INT8_WGMMA(128, 64, 65, 66)
GEMM_DEFINE_INT8_WGMMA(144, 72, 73, 74)
GEMM_DEFINE_INT8_WGMMA(160, 80, 81, 82)
GEMM_DEFINE_INT8_WGMMA(176, 88, 89, 90)
GEMM_DEFINE_INT8_WGMMA(192, 96, 97, 98)
GEMM_DEFINE_INT8_WGMMA(208, 104, 105, 106)
GEMM_DEFINE_INT8_WGMMA(224, 112, 113, 114)
GEMM_DEFINE_INT8_WGMMA(240, 120, 121, 122)
GEMM_DEFINE_INT8_WGMMA(256, 128, 129, 130)
// clang-format on

}  // namespace gemm::hopper
