// gemm_fit: fits the cost models' constants to gemm_tune's logs. It needs no GPU.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <set>
#include <stdexcept>

#include "core/tests/fake_gpu.hpp"
#include "device/fitted.hpp"
#include "device/tests/devices.hpp"
#include "fit/model.hpp"
#include "output/output_file.hpp"
#include "plumbing/output_file.hpp"
#include "suites/text.hpp"

namespace gemm::fit {
namespace {

constexpr int exit_worse = 1, exit_usage = 2;

struct Options {
  std::vector<std::string> logs;
  std::vector<std::string> only;
  std::string out;
  int steps = 20;
};

/// Prints a row for each type, and returns the score of all.
Score print_scores(const char* title, const std::vector<Sample>& samples) {
  const auto row = [&](std::string_view types, const std::vector<Sample>& part) {
    const Score s = score(part);
    fmt::print("{:<17} {:<10} {:>8} {:>10.2f}% {:>11.1f}% {:>8} {:>6.1f}%\n", title, types,
               part.size(), 100 * s.mean_regret, 100 * s.worst_regret, s.untimed, 100 * s.error);
    std::fflush(stdout);
    return s;
  };
  std::map<Types, std::vector<Sample>> by_types;
  for (const Sample& sample : samples) by_types[sample.search->problem.types].push_back(sample);
  for (const auto& [types, part] : by_types) {
    if (by_types.size() > 1) row(to_string(types), part);
  }
  return row("all", samples);
}

/// The text of fitted.inc.
std::string constants_text(const std::vector<Sample>& fitted, size_t held_out, const Score& score,
                           const std::vector<std::string>& only) {
  std::set<std::string> gpus;
  for (const Sample& sample : fitted) gpus.insert(suites::quote(sample.search->device.name));
  std::string text = fmt::format(
      "// Written by gemm_fit, from {} searches on {}.\n"
      "// On {} others, the mean regret is {:.2f}% and the worst {:.1f}%.\n",
      fitted.size(), fmt::join(gpus, ", "), held_out, 100 * score.mean_regret,
      100 * score.worst_regret);
  if (!only.empty()) text += fmt::format("// It changed only {}.\n", fmt::join(only, ", "));
  for (const auto& [name, value] : fitted_constants())
    text += fmt::format("{{\"{}\", {}}},\n", name, value);
  return text;
}

int run(const Options& options) {
  if (!options.out.empty())
    bench::require_replaceable("--out", options.out, options.logs, "one of the logs");
  const testing::FakeGpu hopper(testing::hopper_device(), 90);
  const std::vector<Search> searches = read_logs(options.logs);
  std::vector<Sample> fitted, held_out;
  size_t logged = 0, used = 0;
  for (const Search& search : searches) logged += search.measured_us.size();
  for (const Sample& sample : samples_of(searches)) {
    (is_held_out(sample.search->problem) ? held_out : fitted).push_back(sample);
    used += sample.timed.size();
  }
  const std::string counts = fmt::format(
      "{} searches to fit and {} held out. Left out: {} of {} candidates, which were timed alone "
      "or have no model in this build",
      fitted.size(), held_out.size(), logged - used, logged);
  if (fitted.empty() || held_out.empty())
    throw std::invalid_argument(counts + "; tune more shapes");
  fmt::print("{}\n\n{:<17} {:<10} {:>8} {:>11} {:>12} {:>8} {:>7}\n", counts, "", "Types",
             "Searches", "Mean regret", "Worst regret", "Untimed", "Error");
  print_scores("Fitted, before", fitted);
  const Score before = print_scores("Held out, before", held_out);
  if (options.steps == 0) return 0;

  const std::map<std::string, double> start = fitted_constants();
  fit_constants(fitted, options.steps, options.only);
  for (auto& [name, value] : fitted_constants()) value = std::stod(fmt::format("{:.4g}", value));
  print_scores("Fitted, after", fitted);
  const Score after = print_scores("Held out, after", held_out);

  fmt::print("\n{:<38} {:>10} {:>10} {:>10}\n", "Constant", "Before", "After", "Influence");
  for (const auto& [name, influence] : influences(fitted)) {
    fmt::print("{:<38} {:>10.4g} {:>10.4g} {:>10.4f}\n", name, start.at(name),
               fitted_constants().at(name), influence);
  }
  if (after.mean_regret > before.mean_regret) {
    fmt::print("\nThe new constants choose worse on the shapes held out, so nothing is written\n");
    return exit_worse;
  }
  if (!options.out.empty())
    plumbing::write_output(options.out,
                           constants_text(fitted, held_out.size(), after, options.only));
  return 0;
}

}  // namespace
}  // namespace gemm::fit

int main(int argc, char** argv) try {
  gemm::fit::Options options;
  CLI::App app("Fits the cost models' constants to gemm_tune's logs.", "gemm_fit");
  app.footer(
      "Exit codes: 0 done; 1 the fit chooses worse on the shapes held out; 2 bad usage or input.");
  app.add_option("logs", options.logs, "Files of gemm_tune --log, from any GPUs")->required();
  app.add_option("--out", options.out, "Where the constants go: kernels/device/fitted.inc");
  app.add_option("--only", options.only, "The constants to fit; the others stay")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(gemm::fitted_constants()));
  app.add_option("--steps", options.steps, "The most that the fit takes; 0 only scores the models")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : gemm::fit::exit_usage;
  }
  return gemm::fit::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_fit: %s\n", error.what());
  return gemm::fit::exit_usage;
}
