#include "delay.hpp"

#include "device/launch.cuh"

namespace gemm::selftest {
namespace {

// Counts cycles, since on some GPUs the nanosecond timer moves in whole microseconds.
__global__ void spin(long long cycles) {
  wait_for_previous_kernel();
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

void delay_on_device(std::chrono::nanoseconds duration, const Device& device, cudaStream_t stream) {
  LaunchShape shape{dim3(1), 1};
  shape.overlap_previous = device.capability >= 90;  // hides most of the launch's own time
  const double cycles = static_cast<double>(duration.count()) * device.clock_ghz;
  launch(spin, shape, stream, static_cast<long long>(cycles));
}

void delay_on_host(std::chrono::nanoseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace gemm::selftest
