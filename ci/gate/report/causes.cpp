#include "report/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "input/case_name.hpp"
#include "io/text.hpp"
#include "plumbing/text.hpp"
#include "plumbing/weighted_total.hpp"

namespace gemm::gate {
namespace {

using Lines = std::vector<std::string>;

// The parts of `text` that `other` lacks.
std::string own_parts(std::string_view text, std::string_view other, char separator) {
  const std::vector<std::string_view> others = plumbing::split(other, separator);
  const std::set<std::string_view> shared(others.begin(), others.end());
  Lines own;
  for (const std::string_view part : plumbing::split(text, separator)) {
    if (shared.count(part) == 0) own.emplace_back(part);
  }
  return join(own, {&separator, 1});
}

std::string from_to(std::string_view key, std::string_view before, std::string_view after) {
  return fmt::format("{}: {} -> {}", key, before.empty() ? "none" : before,
                     after.empty() ? "none" : after);
}

// Of two lists, without what they share, unless only the order changed.
std::string from_to(std::string_view key, std::string_view before, std::string_view after,
                    char separator) {
  const std::string gone = own_parts(before, after, separator);
  const std::string added = own_parts(after, before, separator);
  return gone == added ? from_to(key, before, after) : from_to(key, gone, added);
}

void add_trait_changes(Lines& lines, const Traits& before, const Traits& after) {
  if (before.empty() || after.empty()) return;
  for (std::size_t i = 0; i < trait_keys.size(); ++i) {
    const std::string_view key = trait_keys[i];
    // Any other trait is absent only where it is unknown.
    const bool both_known = key == "declarations" || (!before[i].empty() && !after[i].empty());
    if (before[i] == after[i] || !both_known) continue;
    lines.push_back(
        from_to(key == "local_bytes" ? "local_bytes (spills)" : key, before[i], after[i], ';'));
  }
}

void add_build_changes(Lines& lines, const Build& before, const Build& after) {
  const std::size_t earlier_lines = lines.size();
  if (!before.compiler().empty() && !after.compiler().empty() &&
      before.compiler() != after.compiler()) {
    lines.push_back(from_to("compiler", before.compiler(), after.compiler()));
  }
  // A build that names its compiler may have no flags.
  const auto tells_flags = [](const Build& build) {
    return !build.flags().empty() || !build.compiler().empty();
  };
  if (tells_flags(before) && tells_flags(after) && before.flags() != after.flags())
    lines.push_back(from_to("flags", before.flags(), after.flags(), ' '));
  if (before.code_hash().empty() || after.code_hash().empty()) return;
  if (before.code_hash() == after.code_hash()) {
    // A Python file's hash leaves out its data, and the libraries that do its work.
    if (!starts_with(after.compiler(), "Python"))
      lines.emplace_back("the machine code is identical");
    return;
  }
  std::string hashes = from_to("code_hash", before.code_hash(), after.code_hash());
  if (!after.compiler().empty() && before.compiler() == after.compiler()) {
    hashes += fmt::format(", both from {}{}", after.compiler(),
                          lines.size() == earlier_lines ? " with the same flags" : "");
  }
  lines.push_back(hashes);
}

void add_card_changes(Lines& lines, const CardState& before, const CardState& after) {
  if (std::abs(std::log(after.sm_clock_mhz / before.sm_clock_mhz)) > CardState::clock_wander) {
    lines.push_back(
        fmt::format("sm_clock_mhz: {:.0f} -> {:.0f}", before.sm_clock_mhz, after.sm_clock_mhz));
  }
  if (!after.throttle_reasons.empty() && after.throttle_reasons != before.throttle_reasons)
    lines.push_back("throttle_reasons: " + after.throttle_reasons);
}

void add_changes(Lines& lines, const Finding& finding) {
  const Case& now = *finding.measured;
  const Case* before = finding.before;
  if (const std::string cause = now.card.disturbance(before ? before->card.other_processes : 0);
      !cause.empty())
    lines.push_back(cause);
  if (finding.situation.launches == Launches::same) {
    lines.emplace_back("it launches the same machine code, in the same way");
  } else if (finding.situation.launches == Launches::changed) {
    lines.push_back(from_to("launch_hash", before ? before->launch_hash : now.against_launch_hash,
                            now.launch_hash));
  }
  add_trait_changes(lines, before ? before->traits : now.against_traits, now.traits);
  add_build_changes(lines, before ? before->build : now.against_build, now.build);
  if (before) add_card_changes(lines, before->card, now.card);
}

std::string describe(const Reading& reading) {
  const bool is_tail = reading.quantity == Quantity::tail;
  return fmt::format("{} went from {} to {}",
                     is_tail ? "the tail, its slowest tenth of launches," : "a single launch",
                     format_time(reading.before_us), format_time(reading.after_us));
}

// Those beside the figure that usually decides.
void add_other_figures(Lines& lines, const Finding& finding) {
  const Reading& judged = *finding.judged();
  if (&judged != &finding.readings.front()) lines.push_back(describe(judged));
  if (finding.situation.slower_launcher) {
    lines.push_back(fmt::format("the host's time for a call went from at most {} to at least {}",
                                format_time(finding.measured->host.most_against_us),
                                format_time(finding.measured->host.least_us)));
  }
  if (finding.has_longer_graph()) {
    const auto graph = [](const Case& item) {
      return fmt::format("{} ({}, {} launches)", format_time(item.graph.us.value), item.graph_clock,
                         item.graph_launches);
    };
    lines.push_back(from_to("graph time", graph(*finding.before), graph(*finding.measured)));
  }
  const Reading* tail = finding.reading(Quantity::tail);
  if (!tail || tail == &judged) return;
  const double allowed = finding.allowed(Quantity::tail);
  if (finding.passes() && tail->net().estimate > std::max(std::log(2), allowed))
    lines.push_back(describe(*tail) + ", but stalls can explain that; a quieter machine can tell");
  // Frequent slow launches also lift the time, and are still the cause.
  if (finding.verdict == Verdict::slower &&
      tail->net().estimate > 2 * judged.net().estimate + allowed)
    lines.push_back(describe(*tail));
}

bool has_stragglers(const Finding& finding) {
  const Stragglers& slow = finding.measured->stragglers;
  return slow.count > 0 && slow.excess > finding.threshold;
}

}  // namespace

Lines reasons(const Finding& finding) {
  Lines lines;
  if (!finding.explanation.empty())
    lines.push_back(fmt::format("{}: {}", finding.reason_code, finding.explanation));
  if (finding.judged()) {
    add_other_figures(lines, finding);
    if (finding.has_drifted) {
      lines.push_back(fmt::format("it has drifted to {} over its best accepted time",
                                  format_size(finding.drift)));
    }
    if (finding.is_suspect() || finding.verdict == Verdict::faster) add_changes(lines, finding);
    if (has_stragglers(finding)) {
      const Case& item = *finding.measured;
      lines.push_back(fmt::format(
          "{} of its {} repetitions took far longer, and add {:.1f}% to the mean",
          item.stragglers.count, item.time.us.freedom + 1, item.stragglers.excess * 100));
    }
  }
  lines.insert(lines.end(), finding.notes.begin(), finding.notes.end());
  return lines;
}

Lines totals(const Comparison& comparison) {
  std::map<std::string, plumbing::WeightedTotal> by_kernel;
  for (const Finding& finding : comparison.findings) {
    const Case* item = finding.measured;
    if (item == nullptr || !(item->calls > 0)) continue;
    const std::optional<CaseName> name = parse_case_name(finding.name);
    const double us = item->measured() ? finding.after_us() : unknown;
    if (name)
      by_kernel[name->kernel].add(item->calls, us, us * item->time.vs_cublas.value,
                                  finding.before_us);
  }
  Lines lines;
  for (const auto& [kernel, total] : by_kernel)
    lines.push_back(total.text(kernel, comparison.paired ? "the other build" : "the baseline"));
  return lines;
}

Lines warnings(const Comparison& comparison) {
  Lines lines = comparison.warnings;
  const auto warn = [&](std::string_view what, std::string_view advice, const auto& applies) {
    const auto cases =
        std::count_if(comparison.findings.begin(), comparison.findings.end(),
                      [&](const Finding& finding) { return finding.judged() && applies(finding); });
    if (cases > 0)
      lines.push_back(fmt::format("{}, for {}; {}", what, count_of(cases, "case"), advice));
  };
  warn("one repetition cannot show this run's noise",
       "a change may be chance, so use --benchmark_repetitions=5",
       [](const Finding& f) { return f.measured->time.us.freedom == 0; });
  warn("a baseline of one run cannot show the noise between runs",
       "give `gemm_gate accept` three or more",
       [](const Finding& f) { return f.before && f.before->time.us.runs == 1; });
  warn("the median passes over repetitions that took far longer",
       "the code stalls, or the machine was busy", has_stragglers);
  warn("accepted slowdowns have added up to a drift past the threshold",
       "if they are meant, run `gemm_gate accept --reset-best`",
       [](const Finding& f) { return f.has_drifted; });
  return lines;
}

}  // namespace gemm::gate
