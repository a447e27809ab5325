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
  declared.outputs = {all_outputs.begin(), all_outputs.end()};
  if (takes_scales(types)) declared.scales = {all_scales.begin(), all_scales.end()};
  if (takes_fast_accum(types)) declared.fast_accum = Takes::also;
  if (takes_weights(types)) {
    declared.weights = {all_weights.begin(), all_weights.end()};
    declared.weight_groups = {all_weight_groups.begin(), all_weight_groups.end()};
  }
  return declared;
}

/// Has a second kernel follow each candidate, which was offered for product_of(problem).
Offer then_epilogue(Offer of_product, const Problem& problem, const Device& device);

/// What that adds to each one's workspace.
size_t epilogue_workspace_bytes(const Problem& problem);

}  // namespace gemm
