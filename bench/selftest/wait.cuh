// A wait in a kernel that adds its whole length to the kernel's time.
#pragma once

#include "device/launch.cuh"

namespace gemm::selftest {

/// Both sides of a comparison wait for this too, as fetching instructions hides the first cycles.
constexpr unsigned least_cycles = 256;

__device__ __forceinline__ void wait_for(unsigned cycles) {
  wait_for_previous_kernel();
  // The branch starts the clock after the load of `cycles`, whose cache miss would hide the wait.
  if (cycles == ~0U) __trap();
  const long long end = clock64() + least_cycles + cycles;
  while (clock64() < end) {
  }
}

}  // namespace gemm::selftest
