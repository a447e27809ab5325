#include "verdicts.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "failure.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "page/page.hpp"
#include "report/formats.hpp"

namespace gemm::compare {
namespace {

Cases suspects_but(const gate::Comparison& verdicts,
                   const std::function<bool(const gate::Finding&)>& is_left) {
  Cases suspects;
  for (const gate::Finding& finding : verdicts.findings) {
    if (finding.is_suspect() && !verdicts.report_only && !(is_left && is_left(finding)))
      suspects.push_back(finding.measured);
  }
  return suspects;
}

bool is_clearly_slower(const gate::Finding& finding) {
  if (finding.situation.slower_launcher || finding.judged() == nullptr) return true;
  const gate::Change& change = finding.judged()->measured;
  return change.estimate - change.margin > finding.allowed(finding.judged_by);
}

}  // namespace

gate::CompareOptions limits_of(const Options& options) {
  return {gate::load_policy(options.policy, options.threshold), options.subset,
          options.report_only};
}

gate::Comparison judge_twice(gate::Run results, const gate::Judge& judge,
                             const MeasureAgain& measure,
                             const std::function<bool(const gate::Finding&)>& is_left) {
  const auto first = std::make_shared<const gate::Run>(std::move(results));
  gate::Comparison verdicts = judge(*first);
  verdicts.runs.push_back(first);
  const Cases suspects = suspects_but(verdicts, is_left);
  if (suspects.empty()) return verdicts;
  say("Measuring the suspects again");
  // A build's place in GPU memory can cost it the same in every run, so the two swap.
  const Words flags = verdicts.paired ? Words{"--against-first"} : Words();
  gate::apply_recheck(verdicts, judge, *first, measure(suspects, {recheck_files[0], flags}));
  return verdicts;
}

gate::Comparison judge_pairs(gate::Run results, const gate::CompareOptions& limits,
                             const MeasureAgain& measure) {
  // More than these point at the machine or at a real loss, and would take minutes.
  constexpr std::size_t most_close_cases = 20;
  constexpr int times_as_long = 5, most_repetitions = 10'000;
  const auto judge = [&](const gate::Run& run) { return gate::compare_paired(run, limits); };
  gate::Comparison verdicts = judge_twice(std::move(results), judge, measure);
  const Cases close = suspects_but(verdicts, is_clearly_slower);
  if (close.empty() || close.size() > most_close_cases) return verdicts;
  say(fmt::format("Measuring {} once more, for longer",
                  gate::count_of(close.size(), "close case")));
  const int repetitions =
      std::min(times_as_long * (close.front()->time.us.freedom + 1), most_repetitions);
  const Recheck longer{recheck_files[1], {fmt::format("--benchmark_repetitions={}", repetitions)}};
  gate::apply_recheck(verdicts, judge, *verdicts.runs.back(), measure(close, longer));
  return verdicts;
}

int publish(const Workshop& shop, gate::Comparison& verdicts, const Checks& checks) {
  gate::add_failed_checks(verdicts, checks.failed);
  verdicts.warnings = verdicts.warnings + checks.warnings;
  fmt::print("{}", gate::terminal_report(verdicts));
  gate::write_text(shop.out / "summary.md", gate::markdown_report(verdicts));
  gate::write_text(shop.out / "junit.xml", gate::junit_report(verdicts));
  gate::write_text(shop.out / "verdicts.json", gate::json_report(verdicts));
  try {
    const gate::History history({*verdicts.runs.front()});
    gate::write_text(shop.out / "report.html", gate::html_page(history, verdicts));
  } catch (const gate::Error& error) {
    say(fmt::format("The HTML report was not written, and the verdict stands: {}", error.what()));
  }
  say("Results and reports are in " + shop.out.string());
  // Even where changes are only reported.
  if (verdicts.count(gate::Verdict::wrong) > 0) return exit_fail;
  return static_cast<int>(verdicts.exit_code());
}

bool explain(const Workshop& shop) {
  return run({"env", "python3", "-B", shop.scripts / "explain/explain.py", shop.out,
              std::to_string(shop.options.explained)}) == 0;
}

void explain_in_summary(const Workshop& shop) {
  if (shop.options.explained == 0) return;
  if (!explain(shop)) return say("The slowdown was not explained; the verdict stands");
  gate::write_text(shop.out / "summary.md",
                   text_of(shop.out / "summary.md") + text_of(shop.out / "explanation.md"));
}

std::string text_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

}  // namespace gemm::compare
