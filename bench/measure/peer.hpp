// Finds the fastest way in which cuBLAS runs a problem.
#pragma once

#include <string>
#include <vector>

#include "gemm/loader.hpp"
#include "measure/timer.hpp"

namespace gemm::measure {

struct Peer {
  std::string name;  // "cublas", or "cublaslt:<config>"
  PackPlan plan;
  double us = 0;
};

/// The kernel `cublas` and every configuration of `cublaslt`, fastest first; empty where both
/// decline. It overwrites C and verifies nothing: take the first peer that passes the oracle.
std::vector<Peer> rank_peers(Timer& timer, const PackContext& builtin, const Problem& problem,
                             const Operands& operands);

/// The launch of a plan. It holds copies of both arguments.
Launch launch_of(const PackPlan& plan, const Operands& operands);

}  // namespace gemm::measure
