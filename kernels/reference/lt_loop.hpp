// A grouped product as a loop of cuBLASLt calls.
#pragma once

#include "gemm/kernel.hpp"

namespace gemm::reference {

/// In the candidate "loop<i>", each group runs the ith algorithm of its own heuristic. The problem
/// has no epilogue.
void add_loops(Offer& offer, const Problem& problem, const Device& device);

}  // namespace gemm::reference
