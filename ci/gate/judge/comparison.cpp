// Matches the cases of a run with what they are compared to, and sums up the verdicts.
#include "judge/comparison.hpp"

#include <algorithm>

#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/timing.hpp"

namespace gemm::gate {
namespace {

constexpr Decision wrong{"wrong", Verdict::wrong, ""}, missing{"missing", Verdict::missing, ""},
    added{"new", Verdict::added, ""}, skipped{"skipped", Verdict::skipped, ""};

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

// As far as it does not depend on times. `unchanged` leaves it to them.
Finding& add_finding(Comparison& comparison, const Case& item, bool ran_before,
                     const Policy& policy) {
  Finding& finding = comparison.findings.emplace_back();
  finding.name = item.name;
  finding.measured = &item;
  finding.threshold = policy.threshold(item.name);
  if (item.wrong()) {
    finding.conclude(wrong);
    finding.notes = {item.message.empty() ? "it reported an error" : item.message};
  } else if (!item.measured()) {
    finding.conclude(ran_before ? missing : skipped);
    const char* history = comparison.paired ? "only the other build runs it: "
                                            : "it ran before, and is now skipped: ";
    finding.notes = {(ran_before ? history : "") + item.message};
  } else if (!ran_before) {
    finding.conclude(added);
  }
  return finding;
}

void add_missing(Comparison& comparison, const Run& baseline, const Run& results, bool subset) {
  const CaseIndex present(results);
  for (const Case& item : baseline.cases) {
    if (!item.measured() || present.find(item.name)) continue;
    if (subset) {
      ++comparison.left_out;
      continue;
    }
    Finding& finding = comparison.findings.emplace_back();
    finding.conclude(missing);
    finding.name = item.name;
    finding.before_us = item.time.us.value;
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

void finish(Comparison& comparison, const Run* baseline, const Run& results,
            const CompareOptions& options) {
  std::vector<Finding*> timed;
  std::vector<const std::string*> names;
  for (Finding& finding : comparison.findings) {
    if (finding.verdict == Verdict::unchanged) timed.push_back(&finding);
    names.push_back(&finding.name);
  }
  judge_times(timed, baseline, results);
  if (!options.subset) options.policy.warn_of_idle_entries(names, comparison.warnings);
}

}  // namespace

ExitCode exit_code(Verdict verdict) {
  if (verdict < Verdict::noisy) return ExitCode::fail;
  return verdict == Verdict::noisy ? ExitCode::noisy : ExitCode::pass;
}

const Reading* Finding::reading(Quantity quantity) const {
  for (const Reading& taken : readings) {
    if (taken.quantity == quantity) return &taken;
  }
  return nullptr;
}

void Finding::take_drift(const Case& stored, bool by_code) {
  const Reading& first = readings.front();
  const double earlier = stored[first.quantity].drift();
  drift = earlier + (by_code ? first.net().estimate : 0);
  has_drifted =
      by_code && earlier > 0 && drift > std::max(allowed(first.quantity), first.net().margin);
}

bool Finding::has_longer_graph() const {
  return before && !reading(Quantity::graph) &&
         measured->graph.us.value > before->graph.us.value * (1 + 2 * card_range + threshold);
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
  comparison.baseline_origin = origin_in(baseline.context);
  comparison.environment_changes = environment_changes(baseline, results);
  check_baseline(comparison, baseline, results);

  const CaseIndex stored(baseline);
  bool any_in_common = false;
  for (const Case& item : results.cases) {
    const Case* before = stored.find(item.name);
    if (before && before->outcome == Outcome::bad_time && !item.wrong()) {
      refuse("{}: {} cannot be a baseline: {}", baseline.path, item.name, before->message);
    }
    const bool ran_before = before && before->measured();
    any_in_common |= ran_before || (before && item.wrong());
    Finding& finding = add_finding(comparison, item, ran_before, options.policy);
    if (!ran_before) continue;
    finding.before = before;
    finding.before_us = before->time.us.value;
  }
  if (!any_in_common) {
    refuse(
        "{} and {} have no measured case in common; check the suite, the filter and the baseline",
        baseline.path, results.path);
  }
  add_missing(comparison, baseline, results, options.subset);
  finish(comparison, &baseline, results, options);
  return comparison;
}

Comparison list_cases(const Run& results, const CompareOptions& options) {
  Comparison comparison = start(results, options);
  for (const Case& item : results.cases) add_finding(comparison, item, false, options.policy);
  return comparison;
}

Comparison compare_paired(const Run& results, const CompareOptions& options) {
  Comparison comparison = start(results, options);
  comparison.paired = true;
  comparison.baseline = results.context.text("against");
  comparison.baseline_origin.commit = results.context.text("against_commit");
  std::size_t mended = 0;
  for (const Case& item : results.cases) {
    if (!item.against_error.empty()) {
      refuse("{}: the other build could not run {}, so it is not compared: {}", results.path,
             item.name, item.against_error);
    }
    const bool ran_before =
        item.measured() ? item.time.against_ratio.known() : !item.against_traits.empty();
    Finding& finding = add_finding(comparison, item, ran_before, options.policy);
    finding.before_us = item.time.us.value / item.time.against_ratio.value;
    if (item.against_wrong.empty()) continue;
    finding.notes.push_back("the other build is wrong: " + item.against_wrong);
    ++mended;
  }
  if (mended > 0) {
    comparison.warnings.push_back(fmt::format(
        "the base was wrong in {} that this build gets right, so no time is compared there",
        count_of(mended, "case")));
  }
  if (comparison.count(Verdict::unchanged) + mended == 0 &&
      (comparison.baseline.empty() || comparison.outcome() == ExitCode::pass)) {
    refuse("{}: no case was timed beside another build; run gemm_bench with --against=PACK",
           results.path);
  }
  finish(comparison, nullptr, results, options);
  return comparison;
}

void add_failed_checks(Comparison& comparison, const std::vector<FailedCheck>& checks) {
  for (const FailedCheck& check : checks) {
    Finding& finding = comparison.findings.emplace_back();
    finding.conclude(wrong);
    finding.name = "gemm_verify " + check.name;
    finding.notes = check.messages;
  }
}

}  // namespace gemm::gate
