// Finds the fastest way in which cuBLAS runs a problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gemm/loader.hpp"
#include "measure/timer.hpp"

namespace gemm::measure {

struct Peer {
  /// "cublas", or "cublaslt:<config>"; then " in bf16" if it is given dequantized inputs.
  std::string name;
  oracle::Launchable kernel;
  double us = 0;
};

struct PeerChoice {
  std::optional<Peer> peer;
  std::string remark;  // why a candidate was left out, if one was wrong or found no memory
};

/// The fastest candidate that is right, under the load that `timer` applies.
PeerChoice choose_peer(std::vector<Peer> candidates, oracle::Trial& trial, Timer& timer, Load load);

/// That among the kernel `cublas` and every configuration of `cublaslt`. If none runs the trial's
/// problem, which some tell only at a launch, they get the 16-bit product of its dequantized
/// inputs.
PeerChoice choose_cublas_peer(const PackContext& builtin, oracle::Trial& trial, Timer& timer,
                              Load load);

}  // namespace gemm::measure
