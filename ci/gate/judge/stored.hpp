// Verdicts against a stored baseline, where the card and cuBLAS may have changed too.
#pragma once

#include <vector>

#include "judge/timing.hpp"

namespace gemm::gate {

void judge_against_baseline(const std::vector<Pair>& pairs, const Run& baseline,
                            const Run& results);

}  // namespace gemm::gate
