// The problems of each check. Each list has dense multiples of large tiles too, so that a kernel
// which declines all else is still tested.
#pragma once

#include <cstdint>
#include <vector>

#include "oracle/trial.hpp"

namespace gemm::verify {

/// Seed, memory and guard bands are left to the Examiner.
using Case = oracle::TrialSpec;
using Cases = std::vector<Case>;

Cases edge_cases(Types types);
Cases layout_cases(Types types);
Cases scalar_cases(Types types);
Cases accuracy_cases(Types types);
Cases batch_cases(Types types);
Cases large_cases(Types types);
Cases huge_output_cases(Types types);
Cases extreme_cases(Types types);
Cases random_cases(Types types, uint64_t seed);
/// Problems that between them draw every kind of configuration out of a kernel.
Cases config_probes(Types types);
/// Problems with beta = 0 in which blocks or warps must cooperate.
Cases race_cases(Types types);

}  // namespace gemm::verify
