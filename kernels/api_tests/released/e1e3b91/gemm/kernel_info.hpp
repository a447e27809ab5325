// What is known of a kernel without a problem or a GPU.
#pragma once

#include <string>

#include "gemm/problem.hpp"

namespace gemm {

/// A range of compute capabilities (90 for 9.0). An empty range means the host's CPU and memory.
struct Architectures {
  int min = 0, max = 0;

  static constexpr Architectures host() { return {0, 0}; }
  static constexpr Architectures any_gpu() { return {1, 9999}; }
  static constexpr Architectures ampere_or_later() { return {80, 9999}; }
  static constexpr Architectures hopper() { return {90, 90}; }
  constexpr bool is_host() const { return max == 0; }
};

struct KernelInfo {
  std::string name;  // of the characters [A-Za-z0-9_]
  Types types = Types::f32;
  Architectures architectures = Architectures::any_gpu();
  int rung = 0;                 // place in its type's ladder, from 1; 0 for none
  bool dispatchable = false;    // `auto` may choose it, so its costs are real estimates
  bool batched = false;         // takes strided batches
  bool reference = false;       // a peer or a reference: cublas, cpu_reference
  bool default_stream = false;  // launches on the legacy default stream, whichever it is given
};

}  // namespace gemm
