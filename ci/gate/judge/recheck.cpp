// A second measurement of the suspects. A comparison's findings start in the order of its cases.
#include "judge/recheck.hpp"

#include <cmath>

#include "input/context.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

// Null if the first verdict stands. A wrong result is never forgiven.
const Case* replacement(const Finding& finding, const CaseIndex& second, bool paired) {
  const Case* again = second.find(finding.name);
  if (!again || !finding.measured || finding.verdict == Verdict::wrong) return nullptr;
  const bool is_timed = paired ? again->time.against_ratio.known() : again->measured();
  return again->wrong() || (finding.is_suspect() && is_timed) ? again : nullptr;
}

}  // namespace

Run with_recheck(const Run& first, const Comparison& verdicts, const Run& second) {
  require_comparable(first, second, "Measure the suspects again with the same settings.");
  if (differ_in(first, second, "commit") || differ_in(first, second, "cublas_version")) {
    refuse("{}: is of another build than {}; a recheck measures the same one", second.path,
           first.path);
  }
  const CaseIndex again(second);
  Run run = first;
  for (std::size_t i = 0; i < run.cases.size(); ++i) {
    if (const Case* item = replacement(verdicts.findings[i], again, verdicts.paired))
      run.cases[i] = *item;
  }
  return run;
}

void apply_recheck(Comparison& verdicts, const Comparison& rejudged, const Run& second) {
  const CaseIndex again(second);
  for (std::size_t i = 0; i < verdicts.findings.size(); ++i) {
    Finding& finding = verdicts.findings[i];
    if (!replacement(finding, again, verdicts.paired)) continue;
    std::string history =
        fmt::format("measured twice; the first time it was {}", to_string(finding.verdict));
    if (finding.judged())
      history += " at " + format_change(std::expm1(finding.judged()->net().estimate));
    finding = rejudged.findings[i];
    finding.reasons.push_back(std::move(history));
  }
}

}  // namespace gemm::gate
