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

/// Of a kernel that takes all that a product of these types can have.
inline Declarations every_feature(Types types) {
  Declarations declared;
  declared.epilogues = every_epilogue();
  declared.groups = Takes::also;
  if (types != Types::e4m3) return declared;
  declared.scales = {all_scales.begin(), all_scales.end()};
  declared.fast_accum = Takes::also;
  return declared;
}

/// Has a second kernel follow each candidate, which was offered for product_of(problem).
Offer then_epilogue(Offer of_product, const Problem& problem, const Device& device);

/// What that adds to each one's workspace.
size_t epilogue_workspace_bytes(const Problem& problem);

/// Adds "direct" if the epilogue is gated, since then_epilogue needs workspace for those. It needs
/// none, is as slow as the first rung of the ladder, and takes no scales or groups.
void add_direct(Offer& offer, const Problem& problem, const Device& device);

}  // namespace gemm
