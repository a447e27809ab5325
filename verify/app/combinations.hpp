// The ways in which the features that a kernel declares can meet.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "gemm/kernel_info.hpp"

namespace gemm::verify {

/// Those that a product can have, each once, as a problem states them.
std::vector<Features> every_combination(const KernelInfo& kernel);

/// Those to verify: every combination of epilogues, scales, accumulation and groups in its usual
/// formats. For its other outputs and weights, few that still have every pair of features.
std::vector<Features> combinations_of(const KernelInfo& kernel);

/// Each two of the features, and its epilogue alone. In pairs, all activations of a bias count as
/// one.
using FeaturePairs = std::set<std::array<int64_t, 4>>;
FeaturePairs pairs_in(const Features& features);

}  // namespace gemm::verify
