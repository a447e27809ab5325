// What the CUTLASS kernels share.
#pragma once

#include <cutlass/cutlass.h>

#include <algorithm>

#include "gemm/launcher.hpp"

namespace gemm::cutlass_peer {

inline void check(cutlass::Status status) {
  if (status != cutlass::Status::kSuccess) {
    throw Error(GEMM_CUDA_ERROR, std::string("CUTLASS: ") + cutlassGetStatusString(status));
  }
}

/// CUTLASS takes sizes as int, and some of its grids hold a count of tiles in 16 bits.
inline Launcher within_limits(Launcher launcher) {
  constexpr int64_t largest = int64_t{65535} * 128;
  return launcher.padded()
      .transposes({"nn", "nt"})
      .only_if([](const Problem& p) { return std::max({p.m, p.n, p.k}) <= largest; },
               "a size is too large");
}

}  // namespace gemm::cutlass_peer
