// Epilogues for kernels that have none. A Device that is not present stands for the host.
#pragma once

#include <vector>

#include "gemm/kernel.hpp"

namespace gemm {

inline std::vector<Epilogue> every_epilogue() {
  std::vector<Epilogue> all;
  all.reserve(all_epilogues.size());
  for (const EpilogueFacts& facts : all_epilogues) all.push_back(facts.epilogue);
  return all;
}

/// Has a second kernel follow each candidate, which was offered for product_of(problem).
Offer then_epilogue(Offer of_product, const Problem& problem, const Device& device);

/// What that adds to each one's workspace.
size_t epilogue_workspace_bytes(const Problem& problem);

/// Adds "direct" if the epilogue is gated, since then_epilogue needs workspace for those. It needs
/// none, and is as slow as the first rung of the ladder.
void add_direct(Offer& offer, const Problem& problem, const Device& device);

}  // namespace gemm
