// The planted kernels on the host, which lets a machine without a GPU test that they are caught.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "planted/machine.hpp"

namespace gemm::planted {

Architectures architectures() { return Architectures::host(); }

void enqueue(const Product& product, cudaStream_t /*stream*/) {
  if (product.fault == Fault::hangs)
    std::this_thread::sleep_for(std::chrono::seconds(hang_seconds));
  product.decide();
  for (int64_t index = 0; index < product.elements(); ++index) product.compute(index);
  product.tamper();
}

std::shared_ptr<void> allocate(size_t bytes) { return {std::calloc(bytes, 1), std::free}; }

void copy(void* to, const void* from, size_t bytes, cudaStream_t /*stream*/) {
  std::memcpy(to, from, bytes);
}

}  // namespace gemm::planted
