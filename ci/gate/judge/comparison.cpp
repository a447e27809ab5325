// Matches the cases of a run with what they are compared to, and sums up the verdicts.
#include "judge/comparison.hpp"

#include <algorithm>
#include <functional>

#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/stored.hpp"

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
Finding classify(const Case& item, bool ran_before, bool paired, const Policy& policy) {
  Finding finding;
  finding.name = item.name;
  finding.measured = &item;
  finding.threshold = policy.threshold(item.name);
  if (item.wrong()) {
    finding.verdict = Verdict::wrong;
    finding.reasons = {item.message.empty() ? "it reported an error" : item.message};
  } else if (!item.measured()) {
    finding.verdict = ran_before ? Verdict::missing : Verdict::skipped;
    const char* history =
        paired ? "only the other build runs it: " : "it ran before, and is now skipped: ";
    finding.reasons = {(ran_before ? history : "") + item.message};
  } else if (!ran_before) {
    finding.verdict = Verdict::added;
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
    finding.name = item.name;
    finding.verdict = Verdict::missing;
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

void warn_of_thin_data(Comparison& comparison, const std::vector<Pair>& pairs) {
  std::size_t unrepeated = 0;
  std::size_t single_run = 0;
  for (const Pair& pair : pairs) {
    if (pair.after().time.us.freedom == 0) ++unrepeated;
    if (pair.before && pair.before->time.us.runs == 1) ++single_run;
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

void warn_of_stragglers(Comparison& comparison, const std::vector<Pair>& pairs) {
  std::size_t cases = 0;
  for (const Pair& pair : pairs) {
    const Stragglers& slow = pair.after().stragglers;
    if (slow.excess <= pair.finding->threshold || slow.count == 0) continue;
    ++cases;
    pair.finding->explain(
        {fmt::format("{} of its {} repetitions took far longer, and add {:.1f}% to the mean",
                     slow.count, pair.after().time.us.freedom + 1, slow.excess * 100)});
  }
  if (cases == 0) return;
  comparison.warnings.push_back("the median passes over repetitions that took far longer, for " +
                                count_of(cases, "case") +
                                "; the code stalls, or the machine was busy");
}

void warn_of_drift(Comparison& comparison) {
  const auto cases = std::count_if(comparison.findings.begin(), comparison.findings.end(),
                                   std::mem_fn(&Finding::has_drifted));
  if (cases == 0) return;
  comparison.warnings.push_back(
      "accepted slowdowns have added up to a drift past the threshold, for " +
      count_of(cases, "case") + "; if they are meant, run `gemm_gate accept --reset-best`");
}

void warn_of_idle_overrides(Comparison& comparison, const Policy& policy) {
  constexpr std::size_t most_named = 30;
  std::vector<const std::string*> names;
  names.reserve(comparison.findings.size());
  for (const Finding& finding : comparison.findings) names.push_back(&finding.name);
  const std::vector<std::string> idle = policy.patterns.unmatched(names);
  for (std::size_t i = 0; i < std::min(idle.size(), most_named); ++i) {
    comparison.warnings.push_back("the policy's " + to_json(idle[i]) + " matches no case");
  }
  if (idle.size() <= most_named) return;
  comparison.warnings.push_back(
      fmt::format("nor do {} more of its entries", idle.size() - most_named));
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

const Reading* Finding::reading(Quantity quantity) const {
  for (const Reading& taken : readings) {
    if (taken.quantity == quantity) return &taken;
  }
  return nullptr;
}

const Reading& Finding::main_reading() const {
  const Reading* train = reading(Quantity::train);
  return train ? *train : readings.front();
}

std::optional<Change> Finding::beside_cublas() const {
  const Reading* time = reading(Quantity::time);
  return time ? time->beside_peer : std::nullopt;
}

double Finding::visible() const {
  double smallest = unknown;
  for (const Reading& taken : readings) {
    if (taken.quantity == Quantity::tail) continue;
    smallest = std::fmin(smallest, smallest_visible(taken.net(), allowed(taken.quantity)));
  }
  return smallest;
}

void Finding::conclude(Verdict found, std::string reason) {
  verdict = found;
  reasons.push_back(std::move(reason));
}

void Finding::explain(const std::vector<std::string>& facts) {
  reasons.insert(reasons.end(), facts.begin(), facts.end());
}

std::size_t Comparison::blind_spots() const {
  return std::count_if(findings.begin(), findings.end(), std::mem_fn(&Finding::is_blind_spot));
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
    Finding& finding = comparison.findings.emplace_back(
        classify(item, ran_before, /*paired=*/false, options.policy));
    if (ran_before) finding.before_us = before->time.us.value;
    if (finding.verdict == Verdict::unchanged) pairs.push_back({&finding, before});
  }
  if (!any_in_common) {
    refuse(
        "{} and {} have no measured case in common; check the suite, the filter and the baseline",
        baseline.path, results.path);
  }
  judge_against_baseline(pairs, baseline, results);
  warn_of_thin_data(comparison, pairs);
  warn_of_stragglers(comparison, pairs);
  warn_of_drift(comparison);
  add_missing(comparison, baseline, results, options.subset);
  if (!options.subset) warn_of_idle_overrides(comparison, options.policy);
  return comparison;
}

Comparison compare_paired(const Run& results, const CompareOptions& options) {
  Comparison comparison = start(results, options);
  comparison.paired = true;
  comparison.baseline = results.context.text("against");
  std::vector<Pair> pairs;
  for (const Case& item : results.cases) {
    const bool ran_before =
        item.measured() ? item.time.against_ratio.known() : !item.against_traits.empty();
    Finding& finding = comparison.findings.emplace_back(
        classify(item, ran_before, /*paired=*/true, options.policy));
    finding.before_us = item.time.us.value / item.time.against_ratio.value;
    if (finding.verdict == Verdict::unchanged) pairs.push_back({&finding, nullptr});
  }
  if (pairs.empty() && (comparison.baseline.empty() || comparison.outcome() == ExitCode::pass)) {
    refuse("{}: no case was timed beside another build; run gemm_bench with --against=PACK",
           results.path);
  }
  judge_against_build(pairs, results);
  warn_of_thin_data(comparison, pairs);
  warn_of_stragglers(comparison, pairs);
  if (!options.subset) warn_of_idle_overrides(comparison, options.policy);
  return comparison;
}

void add_failed_checks(Comparison& comparison, const std::vector<FailedCheck>& checks) {
  for (const FailedCheck& check : checks) {
    Finding& finding = comparison.findings.emplace_back();
    finding.name = "gemm_verify " + check.name;
    finding.verdict = Verdict::wrong;
    finding.reasons = check.messages;
  }
}

}  // namespace gemm::gate
