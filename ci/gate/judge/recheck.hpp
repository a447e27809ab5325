// A second measurement of the suspects. It is judged in their place in the whole run, because the
// allowance for many comparisons and the evidence about the card come from the whole suite.
#pragma once

#include <functional>

#include "judge/comparison.hpp"

namespace gemm::gate {

using Judge = std::function<Comparison(const Run&)>;

// `verdicts` is what `judge` made of `first`. Each suspect and each newly wrong case gets the
// verdict of `second`. The last of its runs is then the two joined, which can be checked again.
void apply_recheck(Comparison& verdicts, const Judge& judge, const Run& first, const Run& second);

// Gives `finding` a later verdict, and notes the earlier one after `lead`.
void supersede(Finding& finding, Finding later, const std::string& lead);

}  // namespace gemm::gate
