#include "delay.hpp"

#include "wait.cuh"

namespace gemm::selftest {
namespace {

__global__ void spin(unsigned cycles) { wait_for(cycles); }

}  // namespace

void delay_on_device(std::chrono::nanoseconds duration, const Device& device, cudaStream_t stream) {
  LaunchShape shape{dim3(1), 1};
  shape.overlap_previous = device.capability >= 90;  // hides most of the launch's own time
  launch(spin, shape, stream, cycles_in(duration, device));
}

void delay_on_host(std::chrono::nanoseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace gemm::selftest
