// Copies from global to shared memory that bypass registers (cp.async, from Ampere on).
#pragma once

#include <cstdint>

namespace gemm {

/// The address by which PTX instructions name a place in shared memory.
__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

#define GEMM_COPY_ASYNC(form, bytes)                                         \
  asm volatile(                                                              \
      "{ .reg .pred absent; setp.eq.u32 absent, %2, 0;\n"                    \
      "  cp.async." form " [%0], [%1], " #bytes ", absent; }" ::"r"(target), \
      "l"(source), "r"(static_cast<uint32_t>(exists))                        \
      : "memory")

/// Starts to copy 4 or 16 aligned bytes. Unless `exists`, writes zeros and reads nothing. A
/// `cached` copy goes through L1, which merges the requests for a line that many threads or blocks
/// of an SM read.
template <int bytes, bool cached = bytes == 4>
__device__ __forceinline__ void copy_async(uint32_t target, const void* source, bool exists) {
  static_assert(bytes == 16 || (bytes == 4 && cached), "a copy moves a vector, or a cached word");
  if constexpr (bytes == 4) {
    GEMM_COPY_ASYNC("ca.shared.global", 4);
  } else if constexpr (cached) {
    GEMM_COPY_ASYNC("ca.shared.global.L2::128B", 16);
  } else {
    GEMM_COPY_ASYNC("cg.shared.global.L2::128B", 16);
  }
}

#undef GEMM_COPY_ASYNC

/// Closes a group of the copies that this thread has started since the last one; it may be empty.
__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Blocks until all but this thread's latest `pending` groups have arrived.
template <int pending>
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace gemm
