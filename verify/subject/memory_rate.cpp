#include "subject/memory_rate.hpp"

#include <algorithm>
#include <memory>

#include "gemm/cuda_check.hpp"
#include "subject/gpu.hpp"

namespace gemm::subject {

std::optional<double> copy_gbps(const Device& device) {
  const size_t bytes = std::max<size_t>(4 * device.l2_bytes, 64 << 20);
  void* memory = nullptr;
  if (cudaMalloc(&memory, 2 * bytes) != cudaSuccess) {
    cudaGetLastError();
    return std::nullopt;
  }
  const std::shared_ptr<void> owner(memory, cudaFree);
  check_cuda(cudaMemset(memory, 1, 2 * bytes), "measuring the memory's rate");
  const Event start = make_event(), stop = make_event();
  double best = 0;
  for (int copy = 0; copy < 5; ++copy) {
    check_cuda(cudaEventRecord(start.get(), nullptr), "recording an event");
    check_cuda(cudaMemcpyAsync(memory, static_cast<char*>(memory) + bytes, bytes,
                               cudaMemcpyDeviceToDevice),
               "measuring the memory's rate");
    check_cuda(cudaEventRecord(stop.get(), nullptr), "recording an event");
    best = std::max(best, 2e-3 * static_cast<double>(bytes) / microseconds_between(start, stop));
  }
  return best;
}

double plausible_gbps(double stated, double of_copy, bool shares_host_memory) {
  // A copy reaches 70 to 90% of the pins' rate, and L2 holds back up to an eighth of this one.
  constexpr double usual_share = 0.8, least_share = 0.55, most_share = 1.15;
  // On a card, a slow copy is more likely another process's doing.
  const bool is_too_high = shares_host_memory && of_copy < least_share * stated;
  return is_too_high || of_copy > most_share * stated ? of_copy / usual_share : stated;
}

}  // namespace gemm::subject
