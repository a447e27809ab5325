// The words and table cells that all reports share, so that they cannot disagree.
#include "report/wording.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/text.hpp"
#include "report/causes.hpp"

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
  if (!finding.measured || !finding.measured->time.vs_cublas.known()) return "-";
  const double now = finding.measured->time.vs_cublas.value;
  if (!finding.beside_cublas) return fmt::format("{:.3f}", now);
  return fmt::format("{:.3f} -> {:.3f}", now * std::exp(finding.beside_cublas->estimate), now);
}

bool is_known_from_another_card(const Finding& finding) {
  const Situation& s = finding.situation;
  return s.against == Against::other_card && s.launches == Launches::same;
}

template <class Predicate>
std::size_t count_findings(const Comparison& comparison, Predicate holds) {
  return std::count_if(comparison.findings.begin(), comparison.findings.end(), holds);
}

bool differs_only_in_source(const Comparison& comparison) {
  const Origin now = origin_in(comparison.context);
  const std::string& before = comparison.baseline_origin.commit;
  bool differs = !before.empty() && before != now.measured_commit();
  bool any = false;
  for (const Finding& finding : comparison.findings) {
    if (!finding.judged()) continue;
    if (finding.situation.launches != Launches::same) return false;
    differs |= finding.measured->build.code_hash() != finding.measured->against_build.code_hash();
    any = true;
  }
  return any && differs;
}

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

// A pass after an upgrade shows little unless it names the two versions.
std::set<std::string> compiler_changes(const Comparison& comparison) {
  std::set<std::string> lines;
  for (const Finding& finding : comparison.findings) {
    if (!finding.judged()) continue;
    const std::string before(finding.measured->against_build.compiler());
    const std::string now(finding.measured->build.compiler());
    if (!before.empty() && !now.empty() && before != now)
      lines.insert(fmt::format("The other build has {}; this one has {}.", before, now));
  }
  return lines;
}

}  // namespace

std::string name_of(Quantity quantity) {
  return quantity == Quantity::graph ? "graph time" : std::string(to_string(quantity));
}

std::string headline(const Comparison& comparison) {
  const char* outcome = "PASS";
  if (comparison.outcome() == ExitCode::fail) outcome = "FAIL";
  if (comparison.outcome() == ExitCode::noisy) outcome = "TOO NOISY";
  if (comparison.report_only) outcome = "REPORT ONLY";
  const std::size_t blind = blind_spots(comparison);
  return fmt::format("{}: {}{}", outcome, tally(comparison),
                     blind == 0 ? "" : fmt::format("; {} could hide twice the threshold", blind));
}

std::string subject(const Comparison& comparison) {
  const std::string gpu = comparison.context.text("gpu_name");
  return fmt::format("{} against {}{}{}; threshold {:g}%", comparison.results,
                     comparison.paired ? "the build " : "", comparison.baseline,
                     gpu.empty() || gpu == "none" ? "" : ", on " + gpu, comparison.threshold * 100);
}

std::string commits(const Comparison& comparison) {
  const auto commit_of = [](const Origin& origin) {
    const std::string& commit = origin.measured_commit();
    return commit.empty() ? "an unknown commit" : "commit " + commit;
  };
  return fmt::format("Before: {}; now: {}", commit_of(comparison.baseline_origin),
                     commit_of(origin_in(comparison.context)));
}

std::vector<std::string> advice(const Comparison& comparison) {
  const auto is_open_elsewhere = [](const Finding& finding) {
    return finding.verdict == Verdict::noisy && finding.situation.against >= Against::other_card &&
           finding.reason_code != not_paired;
  };
  std::vector<std::string> lines;
  if (const std::size_t cases = count_findings(comparison, is_known_from_another_card)) {
    lines.push_back(fmt::format(
        "The launches of {} are those of the baseline, so up to {:g}% there is this card's doing.",
        count_of(cases, "case"), card_range * 100));
  }
  if (count_findings(comparison, is_open_elsewhere) > 0) {
    lines.emplace_back(
        "Pairing with the baseline's commit settles the noisy cases: see gemm_compare.");
  } else if (count_findings(comparison, [](const Finding& finding) {
               return finding.verdict == Verdict::noisy && finding.reason_code != not_paired;
             }) > 0) {
    lines.emplace_back(
        "Measure the noisy cases again on a quiet machine, or with more repetitions.");
  }
  if (blind_spots(comparison) > 0) {
    lines.emplace_back(comparison.paired
                           ? "More repetitions may show a smaller slowdown."
                           : "A paired run shows smaller slowdowns than a baseline does.");
  }
  if (comparison.paired && differs_only_in_source(comparison)) {
    lines.emplace_back(
        "The two sides differ in their source, but every launch is the same. If the change should "
        "reach the GPU, check that each side builds and imports its own copy.");
  }
  if (comparison.paired) {
    const std::set<std::string> changes = compiler_changes(comparison);
    lines.insert(lines.end(), changes.begin(), changes.end());
    return lines;
  }
  if (comparison.count(Verdict::missing) > 0) {
    lines.emplace_back("If only a part of the suite was meant to run, add --subset.");
  }
  if (comparison.count(Verdict::faster) + comparison.count(Verdict::added) > 0) {
    lines.emplace_back(
        "Faster and new cases are not guarded until `gemm_gate accept` stores them.");
  }
  return lines;
}

Cells cells(const Finding& finding) {
  const Interval range = judged_interval(finding);
  const Reading* reading = finding.judged();
  const bool card_matters = reading && std::abs(reading->card.expected) >= 5e-5;
  return {one_line(finding.name),
          finding.judged_by == Quantity::time ? "-" : name_of(finding.judged_by),
          format_time(reading ? reading->before_us : finding.before_us),
          format_time(reading ? reading->after_us : finding.after_us()),
          card_matters ? format_change(std::expm1(reading->card.expected)) : "-",
          estimate(range),
          bounds(range),
          visible_in_words(finding),
          ratio_cell(finding),
          std::string(to_string(finding.verdict))};
}

Cells column_titles(const Comparison& comparison) {
  const Cells all = {
      "Case",      "By",     comparison.paired ? "Other build" : "Baseline",  "Now",
      "Card",      "Change", fmt::format("{:g}% interval", confidence * 100), "Visible",
      "vs_cublas", "Verdict"};
  Cells titles = {all.front()};
  for (const Finding& finding : comparison.findings) {
    const Cells row = cells(finding);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i] != "-") titles[i] = all[i];
    }
  }
  return titles;
}

Interval interval(const std::optional<Change>& change) {
  if (!change) return {};
  if (change->margin == 0) return {std::expm1(change->estimate)};
  // A wider margin says no more, and could overflow.
  const double margin = std::min(change->margin, 10.0);
  return {std::expm1(change->estimate), std::expm1(change->estimate - margin),
          std::expm1(change->estimate + margin)};
}

Interval judged_interval(const Finding& finding) {
  return finding.judged() ? interval(finding.judged()->net()) : Interval();
}

double visible(const Finding& finding) {
  double smallest = unknown;
  for (const Reading& taken : finding.readings) {
    if (taken.quantity == Quantity::tail || is_known_from_another_card(finding)) continue;
    smallest = std::fmin(smallest, smallest_visible(taken.net(), finding.allowed(taken.quantity)));
  }
  return smallest;
}

std::size_t blind_spots(const Comparison& comparison) {
  return count_findings(comparison, [](const Finding& finding) {
    return visible(finding) > 2 * finding.threshold + 1e-9;
  });
}

std::string visible_in_words(const Finding& finding) {
  return std::isnan(visible(finding)) ? "-" : format_change(visible(finding)).substr(1);
}

std::string change_in_words(const Finding& finding) {
  if (!finding.judged()) return {};
  const Interval range = judged_interval(finding);
  const std::string smallest = visible_in_words(finding);
  return fmt::format(
      "{}{}{}, threshold {:g}%{}", estimate(range),
      std::isnan(range.low) ? "" : " (" + bounds(range) + ")",
      finding.judged_by == Quantity::time ? ""
                                          : fmt::format(" in the {}", name_of(finding.judged_by)),
      finding.threshold * 100, smallest == "-" ? "" : ", smallest visible slowdown " + smallest);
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
           (reasons(*finding).empty() && finding->verdict != Verdict::slower);
  };
  found.erase(std::remove_if(found.begin(), found.end(), row_says_all), found.end());
  return found;
}

std::vector<const Finding*> worst_first(const Comparison& comparison) {
  std::vector<const Finding*> sorted;
  sorted.reserve(comparison.findings.size());
  for (const Finding& finding : comparison.findings) sorted.push_back(&finding);
  const auto rank = [](const Finding* finding) {
    const Reading* reading = finding->judged();
    return std::pair(finding->verdict, reading ? -std::abs(reading->net().estimate) : 0.0);
  };
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](const Finding* a, const Finding* b) { return rank(a) < rank(b); });
  return sorted;
}

}  // namespace gemm::gate
