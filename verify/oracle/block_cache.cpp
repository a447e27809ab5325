// Keeps freed device blocks by power-of-two size, up to a fixed total.
#include "oracle/block_cache.hpp"

#include <map>
#include <string>

#include "gemm/cuda_check.hpp"

namespace gemm::oracle {
namespace {

constexpr size_t smallest_block = size_t{1} << 16;
constexpr size_t largest_block = size_t{1} << 25;
constexpr size_t most_kept = size_t{1} << 28;

void* allocate(size_t bytes) {
  void* block = nullptr;
  const std::string action = "allocating " + std::to_string(bytes) + " bytes on the GPU";
  check_cuda(cudaMalloc(&block, bytes), action.c_str());
  return block;
}

class BlockCache {
 public:
  void* take(size_t bytes) {
    const auto found = blocks_.find(bytes);
    if (found == blocks_.end()) return allocate(bytes);
    kept_ -= bytes;
    return blocks_.extract(found).mapped();
  }

  void give(void* block, size_t bytes) {
    if (kept_ + bytes > most_kept) {
      cudaFree(block);
      return;
    }
    kept_ += bytes;
    blocks_.emplace(bytes, block);
  }

 private:
  std::multimap<size_t, void*> blocks_;
  size_t kept_ = 0;
};

}  // namespace

std::shared_ptr<void> allocate_device_block(size_t bytes, bool exact) {
  if (exact || bytes > largest_block) return {allocate(bytes), cudaFree};
  static const auto shared_cache = std::make_shared<BlockCache>();
  size_t size = smallest_block;
  while (size < bytes) size *= 2;
  return {shared_cache->take(size),
          [cache = shared_cache, size](void* block) { cache->give(block, size); }};
}

}  // namespace gemm::oracle
