// Verdicts on cases that were timed on both sides.
#pragma once

#include <vector>

#include "judge/comparison.hpp"

namespace gemm::gate {

struct Pair {
  Finding* finding;
  const Case* before;  // Null against another build, whose figures are in the case itself

  const Case& after() const { return *finding->measured; }
};

void judge_against_baseline(const std::vector<Pair>& pairs, const Run& baseline,
                            const Run& results);
void judge_against_build(const std::vector<Pair>& pairs, const Run& results);

}  // namespace gemm::gate
