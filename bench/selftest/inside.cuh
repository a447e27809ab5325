// Goes in front of each source of libgemm_inside.so, whose kernels all begin with planted_wait().
#pragma once

#include "inside.hpp"
#include "wait.cuh"

namespace gemm::selftest {

// Without separate compilation, each source has a copy of its own.
static __constant__ unsigned planted_cycles;

static const PlantedWait this_source([](unsigned cycles) {
  return cudaMemcpyToSymbol(planted_cycles, &cycles, sizeof cycles);
});

static __device__ __forceinline__ void planted_wait() { wait_for(planted_cycles); }

}  // namespace gemm::selftest
