// Verdicts on cases that were timed on both sides.
#pragma once

#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace gemm::gate {

struct Pair {
  Finding* finding;
  const Case* before;  // Null against another build, whose figures are in the case itself

  const Case& after() const { return *finding->measured; }
};

// Gives each finding a reading of every quantity that both sides have.
void take_readings(const std::vector<Pair>& pairs, Method method);

// The verdict that a finding's readings give, with the card's part taken out.
void judge_readings(Finding& finding);

void judge_against_build(const std::vector<Pair>& pairs, const Run& results);

}  // namespace gemm::gate
