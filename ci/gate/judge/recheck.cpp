#include "judge/recheck.hpp"

#include <cmath>

#include "input/context.hpp"
#include "io/text.hpp"

namespace gemm::gate {

void apply_recheck(Comparison& verdicts, const Judge& judge, const Run& first, const Run& second) {
  require_comparable(first, second, "Measure the suspects again with the same settings.");
  if (differ_in_commits(first, second) || differ_in(first, second, "cublas_version")) {
    refuse("{}: is of another build than {}; a recheck measures the same one", second.path,
           first.path);
  }
  const CaseIndex index(second);
  const auto joint = std::make_shared<Run>(first);
  std::vector<std::size_t> replaced;
  for (std::size_t i = 0; i < first.cases.size(); ++i) {
    const Finding& finding = verdicts.findings[i];
    const Case* again = index.find(finding.name);
    if (!again || finding.verdict == Verdict::wrong) continue;  // That is never forgiven.
    const bool is_timed = verdicts.paired ? again->time.against_ratio.known() : again->measured();
    if (!again->wrong() && !(finding.is_suspect() && is_timed)) continue;
    joint->cases[i] = *again;
    replaced.push_back(i);
  }
  const Comparison rejudged = judge(*verdicts.runs.emplace_back(joint));
  for (const std::size_t i : replaced)
    supersede(verdicts.findings[i], rejudged.findings[i], "measured again; before, it was");
}

void supersede(Finding& finding, Finding later, const std::string& lead) {
  later.notes.push_back(fmt::format("{} {}", lead, to_string(finding.verdict)));
  if (finding.judged())
    later.notes.back() += " at " + format_change(std::expm1(finding.judged()->net().estimate));
  finding = std::move(later);
}

}  // namespace gemm::gate
