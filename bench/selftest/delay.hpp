// Real extra time, on the GPU or on the host.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>

#include "gemm/device.hpp"

namespace gemm::selftest {

/// Waits count cycles, since on some GPUs the nanosecond timer moves in whole microseconds.
inline unsigned cycles_in(std::chrono::nanoseconds duration, const Device& device) {
  return static_cast<unsigned>(static_cast<double>(duration.count()) * device.clock_ghz);
}

/// Keeps `stream` busy for `duration` after the work already in it. Even for no duration it
/// launches a kernel, so that a slowed pack differs from an unchanged one by the wait alone.
void delay_on_device(std::chrono::nanoseconds duration, const Device& device, cudaStream_t stream);

void delay_on_host(std::chrono::nanoseconds duration);

}  // namespace gemm::selftest
