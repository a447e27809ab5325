// The working tree against a stored baseline, and storing one.
#include "cli/commands.hpp"
#include "failure.hpp"
#include "input/baseline.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "modes.hpp"
#include "plumbing/text.hpp"
#include "settler.hpp"
#include "verdicts.hpp"

namespace gemm::compare {
namespace {

gate::Arguments acceptance(const Options& options, const std::string& folder, const Words& runs) {
  gate::Arguments arguments;
  arguments.baseline = folder;
  arguments.results = runs;
  arguments.policy = options.policy;
  arguments.threshold = options.threshold;
  arguments.subset = options.subset;
  arguments.allow_noisy = options.allow_noisy;
  return arguments;
}

std::string accept_command(const Workshop& shop, const Words& runs) {
  const Options& options = shop.options;
  Words words = Words{shop.programs / "gemm_gate", "accept", options.baselines} + runs;
  if (options.threshold) words.push_back(fmt::format("--threshold={}", *options.threshold));
  if (!options.policy.empty()) words.push_back("--policy=" + options.policy);
  if (options.subset) words.emplace_back("--subset");
  if (options.allow_noisy) words.emplace_back("--allow-noisy");
  for (std::string& word : words) word = plumbing::shell_word(word);
  return gate::join(words, " ");
}

int accept(const Workshop& shop, const Bench& bench) {
  const Options& options = shop.options;
  Words runs;
  for (int run = 1; run <= options.accepted; ++run) {
    say(fmt::format("Run {} of {}", run, options.accepted));
    runs.push_back(shop.out / fmt::format("run-{}.json", run));
    if (has_wrong_case(bench.measure(runs.back()))) return exit_fail;
  }
  try {
    gate::run_accept(acceptance(options, options.baselines, runs));
  } catch (const std::runtime_error& error) {
    gate::refuse(
        "{}\nThe runs are kept. To store them with other flags, or with more runs of the noisy "
        "cases, extend:\n{}",
        error.what(), accept_command(shop, runs));
  }
  return exit_pass;
}

// One for each selection and setting, since the gate compares only like with like.
fs::path local_baselines(const Workshop& shop) {
  const Options& options = shop.options;
  const std::string selection =
      gate::join(options.bench_flags + options.sources + Words{options.filter}, "\n");
  return shop.own_folder() / "local-baselines" /
         std::to_string(std::hash<std::string>()(selection));
}

int record_first(const Workshop& shop, gate::Run results, const std::string& path,
                 const gate::CompareOptions& limits, const Checks& checks) {
  gate::Arguments first = acceptance({}, path, {results.path});
  first.allow_noisy = true;
  gate::run_accept(first);
  const auto run = std::make_shared<const gate::Run>(std::move(results));
  gate::Comparison verdicts = gate::list_cases(*run, limits);
  verdicts.runs.push_back(run);
  verdicts.baseline = "no earlier run";
  const int code = publish(shop, verdicts, checks);
  say("This first run was recorded as a local baseline; the next is compared with it");
  return code;
}

}  // namespace

int compare_with_baseline(const Workshop& shop) {
  const Options& options = shop.options;
  gate::CompareOptions limits = limits_of(options);
  shop.build_programs();
  shop.clear_reports();
  const std::unique_ptr<Sides> sources = options.sources.empty() ? nullptr : source_sides(shop);
  Bench bench(shop, sources.get());
  Checks checks;
  if (sources) {
    if (const auto repository = Repository::around("."))
      bench = bench.naming("source_commit", repository->state(options.sources));
    sources->build_working_tree();
    if (options.shard.empty()) checks = verify(shop, sources->head);
  }
  if (!options.shard.empty()) return bench.measure_shard(shop);
  if (options.accepted > 0) return checks.failed.empty() ? accept(shop, bench) : exit_fail;

  gate::Run results =
      options.shards.empty() ? bench.measure(shop.out / "results.json") : merge_shards(shop);
  std::string path = gate::baseline_path(options.baselines, results);
  if (!gate::has_content(path)) {
    say(options.baselines +
        " has no baseline for this device, so changes are only reported (--accept stores one)");
    limits.report_only = true;
    path = gate::baseline_path(local_baselines(shop), results);
  }
  if (!gate::has_content(path)) {
    if (has_wrong_case(results) || !checks.failed.empty()) return exit_fail;
    return record_first(shop, std::move(results), path, limits, checks);
  }

  const gate::Run baseline = gate::read_run(path, gate::Commands::drop);
  Settler settler(shop, bench, sources.get(), limits);
  gate::Comparison verdicts = judge_twice(
      std::move(results),
      [&](const gate::Run& run) { return gate::compare(baseline, run, limits); },
      [&](const Cases& suspects, const Recheck& recheck) {
        return bench.measure_again(suspects, recheck, shop.out / "");
      },
      [&](const gate::Finding& finding) {
        return has_changed_elsewhere(finding) && settler.can_build(finding.measured->is_users);
      });
  if (!limits.report_only) settler.settle(verdicts);
  return publish(shop, verdicts, checks);
}

}  // namespace gemm::compare
