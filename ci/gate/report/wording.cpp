// The words and table cells that all reports share, so that they cannot disagree.
#include "report/wording.hpp"

#include <algorithm>
#include <cmath>

#include "io/text.hpp"

namespace gemm::gate {
namespace {

std::string bounds(const Interval& range) {
  if (std::isnan(range.low)) return "-";
  return format_change(range.low) + " to " + format_change(range.high);
}

std::string estimate(const Interval& range) {
  return std::isnan(range.estimate) ? "-" : format_change(range.estimate);
}

std::string ratio_cell(const Finding& finding) {
  if (!finding.measured || !finding.measured->vs_cublas.known()) return "-";
  const double now = finding.measured->vs_cublas.value;
  if (!finding.beside_cublas) return fmt::format("{:.3f}", now);
  return fmt::format("{:.3f} -> {:.3f}", now * std::exp(finding.beside_cublas->estimate), now);
}

}  // namespace

std::string tally(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const Verdict verdict : all_verdicts) {
    const std::size_t count = comparison.count(verdict);
    const std::string_view name =
        verdict == Verdict::environment ? "slowed by the environment" : to_string(verdict);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name));
  }
  return join(counts, ", ");
}

std::string headline(const Comparison& comparison) {
  const char* outcome = "PASS";
  if (comparison.outcome() == ExitCode::fail) outcome = "FAIL";
  if (comparison.outcome() == ExitCode::noisy) outcome = "TOO NOISY";
  if (comparison.report_only) outcome = "REPORT ONLY";
  return fmt::format("{}: {}", outcome, tally(comparison));
}

std::string subject(const Comparison& comparison) {
  const std::string gpu = comparison.context.text("gpu_name");
  return fmt::format("{} against {}{}{}; threshold {:g}%", comparison.results,
                     comparison.paired ? "the build " : "", comparison.baseline,
                     gpu.empty() || gpu == "none" ? "" : ", on " + gpu, comparison.threshold * 100);
}

std::vector<std::string> advice(const Comparison& comparison) {
  std::vector<std::string> lines;
  if (comparison.count(Verdict::noisy) > 0) {
    lines.emplace_back(
        "Measure the noisy cases again on a quiet machine, or with more repetitions.");
  }
  if (comparison.paired) return lines;
  if (comparison.count(Verdict::missing) > 0) {
    lines.emplace_back("If only a part of the suite was meant to run, add --subset.");
  }
  if (comparison.count(Verdict::faster) + comparison.count(Verdict::added) > 0) {
    lines.emplace_back(
        "Faster and new cases are not guarded until `gemm_gate accept` stores them.");
  }
  return lines;
}

Cells column_titles(const Comparison& comparison) {
  return {"Case",   comparison.paired ? "Other build" : "Baseline",  "Now",
          "Change", fmt::format("{:g}% interval", confidence * 100), "vs_cublas",
          "Verdict"};
}

Cells cells(const Finding& finding) {
  const Interval range = interval(finding.time);
  return {one_line(finding.name),
          format_time(finding.before_us),
          format_time(finding.after_us()),
          estimate(range),
          bounds(range),
          ratio_cell(finding),
          std::string(to_string(finding.verdict))};
}

Interval interval(const std::optional<Change>& change) {
  if (!change) return {};
  if (change->margin == 0) return {std::expm1(change->estimate)};
  // A wider margin says no more, and could overflow.
  const double margin = std::min(change->margin, 10.0);
  return {std::expm1(change->estimate), std::expm1(change->estimate - margin),
          std::expm1(change->estimate + margin)};
}

std::string change_in_words(const Finding& finding) {
  if (!finding.time) return {};
  const Interval range = interval(finding.time);
  return fmt::format("{}{}, threshold {:g}%", estimate(range),
                     std::isnan(range.low) ? "" : " (" + bounds(range) + ")",
                     finding.threshold * 100);
}

std::vector<Command> commands(const Finding& finding) {
  std::vector<Command> found;
  if (finding.passes() || !finding.measured) return found;
  const Case& item = *finding.measured;
  if (!item.reproduce.empty()) found.push_back({"reproduce", one_line(item.reproduce)});
  if (!item.profile.empty() && item.measured())
    found.push_back({"profile", one_line(item.profile)});
  return found;
}

std::vector<const Finding*> worth_explaining(const Comparison& comparison) {
  std::vector<const Finding*> found = worst_first(comparison);
  const auto row_says_all = [](const Finding* finding) {
    return finding->verdict == Verdict::skipped ||
           (finding->reasons.empty() && finding->verdict != Verdict::slower);
  };
  found.erase(std::remove_if(found.begin(), found.end(), row_says_all), found.end());
  return found;
}

std::vector<const Finding*> worst_first(const Comparison& comparison) {
  std::vector<const Finding*> sorted;
  sorted.reserve(comparison.findings.size());
  for (const Finding& finding : comparison.findings) sorted.push_back(&finding);
  const auto rank = [](const Finding* finding) {
    return std::pair(finding->verdict, finding->time ? -std::abs(finding->time->estimate) : 0.0);
  };
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](const Finding* a, const Finding* b) { return rank(a) < rank(b); });
  return sorted;
}

}  // namespace gemm::gate
