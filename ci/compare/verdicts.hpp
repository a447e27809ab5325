// Judging a run, measuring its suspects again, and the reports.
#pragma once

#include <functional>

#include "bench.hpp"
#include "judge/recheck.hpp"

namespace gemm::compare {

// Refuses a bad policy, so it is read before anything is measured.
gate::CompareOptions limits_of(const Options& options);

using MeasureAgain = std::function<gate::Run(const Cases&, const Recheck&)>;

// `verdicts` keeps the run alive. Suspects that `is_left` holds for are not measured again.
gate::Comparison judge_twice(gate::Run results, const gate::Judge& judge,
                             const MeasureAgain& measure,
                             const std::function<bool(const gate::Finding&)>& is_left = {});

// The same, with a third and longer measurement of the few cases that are still close.
gate::Comparison judge_pairs(gate::Run results, const gate::CompareOptions& limits,
                             const MeasureAgain& measure);

// Adds the checks, prints the verdicts and writes every report. Returns the exit code.
int publish(const Workshop& shop, gate::Comparison& verdicts, const Checks& checks);

// The slower cases of the comparison in the folder of results, by ci/explain. False if it cannot.
bool explain(const Workshop& shop);
void explain_in_summary(const Workshop& shop);

// Empty if there is no such file.
std::string text_of(const fs::path& file);

}  // namespace gemm::compare
