// The tensor memory accelerator: one thread copies a box between a matrix and shared memory.
// Elements outside the matrix load as zeros and are not stored.
#pragma once

#include <cuda.h>

#include "device/barrier.cuh"

namespace gemm::hopper {

/// A box's first element, in the matrix as it is stored.
struct BoxOrigin {
  int col, row, batch;
};

__device__ __forceinline__ void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

__device__ __forceinline__ void tma_load(uint32_t target, const CUtensorMap& map, BoxOrigin at,
                                         Barrier landed) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(target),
      "l"(&map), "r"(at.col), "r"(at.row), "r"(at.batch), "r"(landed.offset)
      : "memory");
}

__device__ __forceinline__ void tma_load(uint32_t target, const CUtensorMap& map, BoxOrigin at,
                                         Barrier landed, uint64_t cache_policy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(target),
      "l"(&map), "r"(at.col), "r"(at.row), "r"(at.batch), "r"(landed.offset), "l"(cache_policy)
      : "memory");
}

/// What is `read_once` leaves L2 first.
__device__ __forceinline__ uint64_t cache_policy(bool read_once) {
  uint64_t first = 0, normal = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
  return read_once ? first : normal;
}

/// Brings the box into L2.
__device__ __forceinline__ void tma_prefetch(const CUtensorMap& map, BoxOrigin at) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map),
               "r"(at.col), "r"(at.row), "r"(at.batch)
               : "memory");
}

/// Delivers the box, and signals the barrier, at the same offsets in each block of `ranks`.
__device__ __forceinline__ void tma_multicast(uint32_t target, const CUtensorMap& map, BoxOrigin at,
                                              Barrier landed, uint16_t ranks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
      "cluster"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(target),
      "l"(&map), "r"(at.col), "r"(at.row), "r"(at.batch), "r"(landed.offset), "h"(ranks)
      : "memory");
}

__device__ __forceinline__ void tma_store(const CUtensorMap& map, BoxOrigin at, uint32_t source) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(at.col), "r"(at.row), "r"(at.batch), "r"(source)
      : "memory");
}

/// L2 adds the box to the matrix, in the element type of the map.
__device__ __forceinline__ void tma_add(const CUtensorMap& map, BoxOrigin at, uint32_t source) {
  asm volatile(
      "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group [%0, {%1, %2, %3}], "
      "[%4];" ::"l"(&map),
      "r"(at.col), "r"(at.row), "r"(at.batch), "r"(source)
      : "memory");
}

/// Makes a group, which may be empty, of this thread's stores since the last.
__device__ __forceinline__ void commit_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until at most `pending` of this thread's groups have yet to read their shared memory.
template <int pending>
__device__ __forceinline__ void wait_for_store_reads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory");
}

/// The offset of byte `byte` of row `row` in a box of 128-byte rows with the 128-byte swizzle.
__device__ __forceinline__ int swizzled(int row, int byte) {
  return row * 128 + (byte ^ (row % 8 * 16));
}

}  // namespace gemm::hopper
