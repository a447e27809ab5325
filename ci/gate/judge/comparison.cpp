// Matches the cases of a run with what they are compared to, and sums up the verdicts.
#include "judge/comparison.hpp"

#include <algorithm>

#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/timing.hpp"

namespace gemm::gate {
namespace {

Comparison start(const Run& results, const CompareOptions& options) {
  Comparison comparison;
  comparison.results = results.path;
  comparison.report_only = options.report_only;
  comparison.threshold = options.policy.percent / 100;
  comparison.context = public_context(results.context);
  comparison.warnings = results.warnings;
  comparison.findings.reserve(results.cases.size());
  return comparison;
}

// The finding as far as it does not depend on times. `unchanged` leaves it to them.
Finding classify(const Case& item, bool ran_before, const Policy& policy) {
  Finding finding;
  finding.name = item.name;
  finding.measured = &item;
  finding.threshold = policy.threshold(item.name);
  if (item.wrong()) {
    finding.verdict = Verdict::wrong;
    finding.reasons = {item.message.empty() ? "it reported an error" : item.message};
  } else if (!item.measured()) {
    finding.verdict = ran_before ? Verdict::missing : Verdict::skipped;
    finding.reasons = {(ran_before ? "it ran before, and is now skipped: " : "") + item.message};
  } else if (!ran_before) {
    finding.verdict = Verdict::added;
  }
  return finding;
}

void add_missing(Comparison& comparison, const Run& baseline, const Run& results) {
  const CaseIndex present(results);
  for (const Case& item : baseline.cases) {
    if (!item.measured() || present.find(item.name)) continue;
    Finding& finding = comparison.findings.emplace_back();
    finding.name = item.name;
    finding.verdict = Verdict::missing;
    finding.before_us = item.time_us.value;
  }
}

void check_baseline(Comparison& comparison, const Run& baseline, const Run& results) {
  require_complete(baseline);
  if (!comparison.report_only) {
    require_comparable(baseline, results,
                       "Record a baseline for this set-up with `gemm_gate accept`, or add "
                       "--report-only to see the figures without a verdict.");
  }
  for (const std::string& conflict : conflicts(baseline, results)) {
    comparison.warnings.push_back("the runs were not measured alike: " + conflict);
  }
  if (baseline.path == results.path) return;
  comparison.warnings.insert(comparison.warnings.end(), baseline.warnings.begin(),
                             baseline.warnings.end());
}

void warn_of_thin_data(Comparison& comparison, const std::vector<Pair>& pairs) {
  std::size_t unrepeated = 0;
  std::size_t single_run = 0;
  for (const Pair& pair : pairs) {
    if (pair.after().time_us.freedom == 0) ++unrepeated;
    if (pair.before && pair.before->time_us.runs == 1) ++single_run;
  }
  if (unrepeated > 0) {
    comparison.warnings.push_back("one repetition cannot show this run's noise, for " +
                                  count_of(unrepeated, "case") +
                                  ", so a change may be chance; use --benchmark_repetitions=5");
  }
  if (single_run > 0) {
    comparison.warnings.push_back("a baseline of one run cannot show the noise between runs, for " +
                                  count_of(single_run, "case") +
                                  "; give `gemm_gate accept` three or more");
  }
}

void warn_of_idle_overrides(Comparison& comparison, const Policy& policy) {
  for (const Policy::Override& rule : policy.overrides) {
    const auto matches = [&](const Finding& finding) { return rule.matches(finding.name); };
    if (std::any_of(comparison.findings.begin(), comparison.findings.end(), matches)) continue;
    comparison.warnings.push_back("the policy's " + to_json(rule.pattern) + " matches no case");
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 9> names = {"wrong", "slower",      "missing",
                                                     "noisy", "environment", "faster",
                                                     "new",   "unchanged",   "skipped"};
  return names.at(static_cast<std::size_t>(verdict));
}

ExitCode exit_code(Verdict verdict) {
  if (verdict < Verdict::noisy) return ExitCode::fail;
  return verdict == Verdict::noisy ? ExitCode::noisy : ExitCode::pass;
}

std::size_t Comparison::count(Verdict verdict) const {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& finding) { return finding.verdict == verdict; });
}

ExitCode Comparison::outcome() const {
  Verdict worst = Verdict::skipped;
  for (const Finding& finding : findings) worst = std::min(worst, finding.verdict);
  return gate::exit_code(worst);
}

Comparison compare(const Run& baseline, const Run& results, const CompareOptions& options) {
  Comparison comparison = start(results, options);
  comparison.baseline = baseline.path;
  comparison.environment_changes = environment_changes(baseline, results);
  check_baseline(comparison, baseline, results);

  const CaseIndex stored(baseline);
  std::vector<Pair> pairs;
  bool any_in_common = false;
  for (const Case& item : results.cases) {
    const Case* before = stored.find(item.name);
    if (before && before->outcome == Outcome::bad_time && !item.wrong()) {
      refuse("{}: {} cannot be a baseline: {}", baseline.path, item.name, before->message);
    }
    const bool ran_before = before && before->measured();
    any_in_common |= ran_before || (before && item.wrong());
    Finding& finding = comparison.findings.emplace_back(classify(item, ran_before, options.policy));
    if (ran_before) finding.before_us = before->time_us.value;
    if (finding.verdict == Verdict::unchanged) pairs.push_back({&finding, before});
  }
  if (!any_in_common) {
    refuse(
        "{} and {} have no measured case in common; check the suite, the filter and the baseline",
        baseline.path, results.path);
  }
  judge_against_baseline(pairs, baseline, results);
  warn_of_thin_data(comparison, pairs);
  if (!options.subset) {
    add_missing(comparison, baseline, results);
    warn_of_idle_overrides(comparison, options.policy);
  }
  return comparison;
}

Comparison compare_paired(const Run& results, const CompareOptions& options) {
  Comparison comparison = start(results, options);
  comparison.paired = true;
  comparison.baseline = results.context.text("against");
  std::vector<Pair> pairs;
  for (const Case& item : results.cases) {
    const bool ran_before =
        item.measured() ? item.against_ratio.known() : !item.against_traits.empty();
    Finding& finding = comparison.findings.emplace_back(classify(item, ran_before, options.policy));
    finding.before_us = item.time_us.value / item.against_ratio.value;
    if (finding.verdict == Verdict::unchanged) pairs.push_back({&finding, nullptr});
  }
  if (pairs.empty() && (comparison.baseline.empty() || comparison.outcome() == ExitCode::pass)) {
    refuse("{}: no case was timed beside another build; run gemm_bench with --against=PACK",
           results.path);
  }
  judge_against_build(pairs, results);
  warn_of_thin_data(comparison, pairs);
  if (!options.subset) warn_of_idle_overrides(comparison, options.policy);
  return comparison;
}

}  // namespace gemm::gate
