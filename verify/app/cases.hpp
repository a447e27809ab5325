// The problems of each check, with their sizes fitted to what the kernel takes.
#pragma once

#include <cstdint>
#include <vector>

#include "oracle/trial.hpp"
#include "subject/limits.hpp"

namespace gemm::verify {

/// Seed, memory and guard bands are left to the Examiner.
using Case = oracle::TrialSpec;
using Cases = std::vector<Case>;

using subject::Limits;

Cases reuse_cases(Limits& limits);
/// The library settles the others itself.
bool reaches_kernel(const Case& item);
/// Whether it is a product at all. Activations, weights and other outputs are not held to
/// infinities and the ends of FP32's range.
bool is_defined(const Case& item);
/// Those that are defined, with the features of `limits` and with scalars that the kernel takes.
Cases as_taken(const Declarations& declared, const Limits& limits, const Cases& cases);

/// Their sizes alone, for an operation that makes its own inputs.
Cases as_operations(const Cases& cases);

Cases edge_cases(Limits& limits);
Cases layout_cases(Limits& limits);
Cases scalar_cases(Limits& limits);
Cases accuracy_cases(Limits& limits);
Cases batch_cases(Limits& limits);
Cases large_cases(Limits& limits);
/// Problems in which that operand has more than `elements`.
Cases huge_cases(Limits& limits, Storage (Problem::*operand)() const, int64_t elements);
Cases extreme_cases(Limits& limits);
Cases random_cases(Limits& limits, uint64_t seed);
/// Problems that between them draw every kind of configuration out of a kernel.
Cases config_probes(Limits& limits);
/// Problems with beta = 0 in which blocks or warps must cooperate.
Cases race_cases(Limits& limits);

// These have the features of `limits`. Only a kernel that `is_ours` promises to take a D that is C,
// and offsets that are out of order and range.
/// Sizes on and beside whole tiles, and odd ones in seeded mixtures of layouts, values and groups.
Cases feature_cases(Limits& limits, bool is_ours, uint64_t seed);
/// Each layout, kind of values and so on alone, at a size that fast paths take.
Cases single_variations(Limits& limits, bool is_ours);
/// As config_probes().
Cases feature_probes(Limits& limits, bool is_ours);
/// With matrices so small that there may be hundreds.
Cases many_group_cases(Limits& limits);

}  // namespace gemm::verify
