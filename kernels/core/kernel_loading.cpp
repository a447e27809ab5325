#include "core/kernel_loading.hpp"

#include <cstddef>
#include <mutex>
#include <set>
#include <utility>

#include "core/cuda_calls.hpp"
#include "gemm/cuda_check.hpp"

namespace gemm {
namespace {

/// More than the largest module of the library.
constexpr size_t room_needed = size_t{16} << 20;
/// Below this, what is free may not all be had, and only an allocation tells.
constexpr size_t plenty = size_t{256} << 20;

/// Errors other than a lack of memory are left for the load itself to report.
bool has_room() {
  const RelaxedCapture relaxed;
  size_t free = 0, total = 0;
  cudaError_t result = cudaMemGetInfo(&free, &total);
  if (result == cudaSuccess && free < room_needed) return false;
  if (result == cudaSuccess && free < plenty) {
    void* trial = nullptr;
    result = cudaMalloc(&trial, room_needed);
    if (result == cudaSuccess) result = cudaFree(trial);
  }
  return succeeded(result) || result != cudaErrorMemoryAllocation;
}

}  // namespace

bool may_load(const void* kernel) {
  static std::mutex mutex;
  // Never destroyed, since a program may multiply while it exits.
  static auto& let_through = *new std::set<std::pair<int, const void*>>;
  std::pair key(0, kernel);
  succeeded(cudaGetDevice(&key.first));
  std::unique_lock lock(mutex);
  if (let_through.count(key) != 0) return true;
  lock.unlock();
  if (!has_room()) return false;
  lock.lock();
  let_through.insert(key);
  return true;
}

void require_room_to_load(const void* kernel) {
  if (may_load(kernel)) return;
  throw Error(GEMM_OUT_OF_MEMORY, "the GPU has no memory left to load a kernel; free 16 MiB");
}

cudaFuncAttributes load_kernel(const void* function) {
  require_room_to_load(function);
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, function), "loading a kernel");
  return attributes;
}

}  // namespace gemm
