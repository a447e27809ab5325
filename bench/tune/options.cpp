// Flags and help text.
#include "tune/options.hpp"

#include <CLI/CLI.hpp>

namespace gemm::tune {
namespace {

constexpr const char* footer = R"(
Examples:
  gemm_tune --suite=standard --types=bf16 --budget=60
  gemm_tune --shapes=1..128x4096x4096 --transposes=nt --out=decode.tsv
  gemm_tune --suite=ladder --kernels=warptile,pipelined
  gemm_tune --load=./libmine.so --shapes=4096x4096x4096 --out=mine.tsv --log=all.csv

Exit codes: 0 done; 1 a candidate was wrong, crashed or hung (the others were tuned);
2 bad usage, nothing tuned or output not written; 4 every case needs a GPU that is not there.)";

}  // namespace

std::optional<int> parse_options(int argc, char** argv, Options& options) {
  CLI::App app("Finds each kernel's fastest configuration for each problem, and saves a table.",
               "gemm_tune");
  app.footer(footer);
  app.set_version_flag("--version", "gemm_tune " GEMM_VERSION);
  const auto list = [&](const char* name, const char* type, const char* help, auto& values) {
    return app.add_option(name, values, help)->type_name(type);
  };
  const auto positive = [&](const char* name, const char* help, auto& value) {
    app.add_option(name, value, help)->check(CLI::PositiveNumber)->capture_default_str();
  };
  suites::Selection& s = options.selection;
  std::string cache = "cold";
  list("--suite", "NAME|FILE", "Problems, as in gemm_bench (default: ladder and standard)",
       s.suites);
  list("--shapes", "MxNxK,...", "Sizes or ranges, as in gemm_bench", s.shapes)->delimiter(',');
  list("--types", "TYPES,...", "Such as f32,bf16", s.types)->delimiter(',');
  list("--transposes", "nn,nt,...", "Transposes of A and B", s.transposes)->delimiter(',');
  list("--kernels", "NAME,...", "Default: loaded kernels, else a ladder's rungs, else auto",
       s.kernels)
      ->delimiter(',');
  list("--load", "PACK", "Add a pack of your own kernels", options.packs);
  list("--out", "FILE", "The table to create or update (default: baselines/<gpu>/tuning.tsv)",
       options.out);
  list("--log", "FILE", "CSV of every candidate's estimated and measured time, and cuBLAS's",
       options.log);
  list("--cache", "cold|warm", "The state of L2 at each launch (default: cold)", cache)
      ->check(CLI::IsMember({"cold", "warm"}).description(""));
  positive("--budget", "Seconds for the whole search", options.budget_s);
  positive("--max-candidates", "For each problem, cheapest estimate first", options.max_candidates);
  positive("--timeout", "Seconds after which a candidate counts as hung", options.timeout_s);
  app.add_option("--device", options.device, "The GPU's index")->check(CLI::NonNegativeNumber);
  app.add_option("--seed", options.seed, "Seeds the operands")->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_usage;
  }
  if (cache == "warm") options.cache = measure::Cache::warm;
  if (s.kernels.empty() && !options.packs.empty()) s.kernels = {"loaded"};
  return std::nullopt;
}

}  // namespace gemm::tune
