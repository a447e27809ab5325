// A second measurement of the suspects. It is judged in their place in the whole run, because the
// allowance for many comparisons and the evidence about the card come from the whole suite.
#pragma once

#include "input/run.hpp"
#include "judge/comparison.hpp"

namespace gemm::gate {

// The first run, with each suspect and each newly wrong case as `second` has it.
Run with_recheck(const Run& first, const Comparison& verdicts, const Run& second);

// Gives those cases their verdicts from `rejudged`, the comparison of `with_recheck`'s run.
void apply_recheck(Comparison& verdicts, const Comparison& rejudged, const Run& second);

}  // namespace gemm::gate
