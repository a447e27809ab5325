// Goes in front of each source of libgemm_inside.so, whose kernels all begin with planted_wait().
#pragma once

#include "device/launch.cuh"
#include "inside.hpp"

namespace gemm::selftest {

// Without separate compilation, each source has a copy of its own.
static __constant__ unsigned planted_cycles;

static const PlantedWait this_source([](unsigned cycles) {
  return cudaMemcpyToSymbol(planted_cycles, &cycles, sizeof cycles);
});

static __device__ __forceinline__ void planted_wait() {
  wait_for_previous_kernel();  // which would otherwise hide the wait
  const unsigned cycles = planted_cycles;
  const auto start = static_cast<unsigned>(clock());
  while (static_cast<unsigned>(clock()) - start < cycles) {
  }
}

}  // namespace gemm::selftest
