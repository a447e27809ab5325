// gemm_gate's command line.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.hpp"

namespace gemm::gate {
namespace {

constexpr const char* examples = R"(Examples:
  gemm_gate accept baselines run1.json run2.json run3.json
  gemm_gate compare baselines run.json --markdown=summary.md
  gemm_gate compare --paired against.json --threshold=0.5
  gemm_gate merge --out=run.json shard1.json shard2.json
  gemm_gate report --out=report.html --baseline=baselines run.json

Exit codes: 0 pass; 1 slower, wrong or missing; 2 unusable or incomparable input; 3 too noisy.)";

constexpr const char* baseline_help = "A file, or a folder that holds <gpu>/baseline.json";

void add_path(CLI::App& command, const char* flag, std::string& path, const char* help) {
  command.add_option(flag, path, help)->type_name("FILE");
}

void add_thresholds(CLI::App& command, Arguments& arguments) {
  const auto store = [&arguments](double percent) { arguments.threshold = percent; };
  command.add_option_function<double>("--threshold", store, "The slowdown to allow (default 2)")
      ->type_name("PERCENT");
  add_path(command, "--policy", arguments.policy, "Thresholds for single cases");
}

void add_evidence(CLI::App& command, Arguments& arguments) {
  add_path(command, "--recheck", arguments.recheck,
           "A second measurement of the suspects, which decides");
  add_path(command, "--verification", arguments.verification,
           "From gemm_verify --gtest_output=xml:FILE; a failed test is a wrong case");
}

// `compare` takes BASELINE RESULTS, or RESULTS alone with --paired.
void split_compare_files(Arguments& arguments) {
  std::vector<std::string>& files = arguments.results;
  if (files.size() != (arguments.paired ? 1U : 2U)) {
    refuse("compare takes BASELINE RESULTS, or --paired RESULTS");
  }
  if (arguments.paired) return;
  arguments.baseline = files.front();
  files.erase(files.begin());
}

void add_compare(CLI::App& app, Arguments& arguments, ExitCode& code) {
  CLI::App& command = *app.add_subcommand("compare", "Judge a run against a baseline or a build");
  command.add_option("FILES", arguments.results,
                     "BASELINE RESULTS; BASELINE is a file, or a folder with <gpu>/baseline.json");
  add_thresholds(command, arguments);
  command.add_flag("--paired", arguments.paired, "Judge a `gemm_bench --against` run; no BASELINE");
  command.add_flag("--subset", arguments.subset, "Do not miss cases that the run left out");
  command.add_flag("--report-only", arguments.report_only,
                   "Exit 0 whatever the verdicts, also across GPU models and settings");
  add_path(command, "--markdown", arguments.markdown, "Write a report for a pull request");
  add_path(command, "--junit", arguments.junit, "Write JUnit XML");
  add_path(command, "--json", arguments.json, "Write the verdicts as JSON");
  add_path(command, "--suspects", arguments.suspects,
           "Write a --benchmark_filter of the slower and noisy cases");
  add_evidence(command, arguments);
  command.callback([&] {
    split_compare_files(arguments);
    code = run_compare(arguments);
  });
}

void add_accept(CLI::App& app, Arguments& arguments, ExitCode& code) {
  CLI::App& command = *app.add_subcommand("accept", "Store runs as the baseline");
  command.add_option("BASELINE", arguments.baseline, baseline_help)->required();
  command.add_option("RESULTS", arguments.results, "Separate runs, best three or more")->required();
  add_thresholds(command, arguments);
  command.add_flag("--subset", arguments.subset, "Keep the stored cases that these runs lack");
  command.add_flag("--allow-noisy", arguments.allow_noisy, "Store noisy results too");
  command.add_flag("--reset-best", arguments.reset_best, "Measure drift from these runs on");
  command.callback([&] { code = run_accept(arguments); });
}

void add_merge(CLI::App& app, Arguments& arguments, ExitCode& code) {
  CLI::App& command = *app.add_subcommand("merge", "Join the shards of one run");
  command.add_option("SHARDS", arguments.results, "Every shard, once")->required();
  command.add_option("--out", arguments.out, "The joined run")->type_name("FILE")->required();
  command.callback([&] { code = run_merge(arguments); });
}

void add_report(CLI::App& app, Arguments& arguments, ExitCode& code) {
  CLI::App& command = *app.add_subcommand("report", "Draw runs as one HTML page");
  command.add_option("RESULTS", arguments.results, "One or more runs, oldest first")->required();
  add_path(command, "--out", arguments.out, "The page");
  add_path(command, "--baseline", arguments.baseline, baseline_help);
  add_evidence(command, arguments);
  add_path(command, "--ladder-svg", arguments.ladder_svg, "Write the ladder chart on its own");
  add_thresholds(command, arguments);
  command.callback([&] { code = run_report(arguments); });
}

void add_locate(CLI::App& app, Arguments& arguments, ExitCode& code) {
  CLI::App& command =
      *app.add_subcommand("locate", "Print the baseline's path for a run; exit 1 if there is none");
  command.add_option("FOLDER", arguments.baseline, "The folder of baselines")->required();
  command.add_option("RESULTS", arguments.results, "A run on the GPU")->required()->expected(1);
  command.callback([&] { code = run_locate(arguments); });
}

int run(int argc, char** argv) {
  CLI::App app("Judges Google Benchmark results: is any case slower, wrong or missing?",
               "gemm_gate");
  app.footer(examples);
  app.set_version_flag("--version", "gemm_gate " GEMM_GATE_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  ExitCode code = ExitCode::unusable;
  for (const auto add : {add_compare, add_accept, add_merge, add_report, add_locate}) {
    add(app, arguments, code);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::unusable);
  }
  if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stderr);
  return static_cast<int>(code);
}

}  // namespace
}  // namespace gemm::gate

int main(int argc, char** argv) {
  try {
    const int code = gemm::gate::run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      gemm::gate::refuse("cannot write the standard output; is the disk full?");
    }
    return code;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "gemm_gate: %s\n", error.what());
    return static_cast<int>(gemm::gate::ExitCode::unusable);
  }
}
