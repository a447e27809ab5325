// gemm_survey: times many of `auto`'s candidates briefly, for gemm_fit to learn from. It verifies
// only two for each problem, and so is some thirty times as quick as gemm_tune.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>
#include <stdexcept>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "fit/log.hpp"
#include "measure/stopwatch.hpp"
#include "oracle/block_cache.hpp"
#include "tune/log.hpp"
#include "tune/options.hpp"

namespace gemm::fit {
namespace {

constexpr size_t fewest_candidates = 12, most_candidates = 64, fewest_again = 3;
constexpr double seconds_for_candidates = 0.025, seconds_again = 0.007;
/// Below this, fetching its instructions is a visible part of a launch.
constexpr double short_us = 50;

struct Entrant {
  const Candidate* candidate;
  oracle::Launchable kernel;
  double us = INFINITY;  // its shortest launch
  int launches = 0;
};

class Survey {
 public:
  explicit Survey(const Device& gpu)
      : planner_{gpu, {}},
        stopwatch_(gpu, measure::Cache::cold),
        workspace_(oracle::allocate_device_block(Planner::default_workspace_limit, true)) {}

  /// The fastest comes first.
  std::vector<tune::Measured> run(const suites::Case& item) {
    const Kernel& kernel = Registry::of_pack().find("auto", item.problem.types);
    const std::vector<Candidate> offered = planner_.candidates(kernel, item.problem);
    const std::string by_default =
        planner_.quick_choice(kernel, item.problem).value().candidate.config;
    oracle::Trial trial({item.problem, item.alpha, item.beta});
    std::vector<Entrant> entrants;
    auto start = measure::Clock::now();
    for (const Candidate* candidate : in_order_to_try(offered, by_default)) {
      if (entrants.size() >= fewest_candidates &&
          measure::seconds_since(start) > seconds_for_candidates)
        break;
      Entrant& entrant = entrants.emplace_back(Entrant{candidate, launchable(*candidate)});
      // The default choice fills the operands, and packs any weights.
      if (entrants.size() == 1) {
        verify(trial, entrant);
        start = measure::Clock::now();
      }
      time(trial, entrant);
    }
    // A short kernel may take 0.7 us longer in launch after launch, until others have run. So each
    // has one launch in a round.
    const auto is_faster = [](const Entrant& l, const Entrant& r) { return l.us < r.us; };
    for (const size_t most : {36, 20, 10}) {
      std::sort(entrants.begin(), entrants.end(), is_faster);
      const double cut_us = 1.1 * entrants.front().us + 1;
      start = measure::Clock::now();
      for (size_t i = 0; i < entrants.size(); ++i) {
        const bool has_time = i < fewest_again || measure::seconds_since(start) < seconds_again;
        if ((i < most && entrants[i].us < cut_us && has_time) ||
            entrants[i].candidate->config == by_default)
          time(trial, entrants[i]);
      }
    }
    std::sort(entrants.begin(), entrants.end(), is_faster);
    verify(trial, entrants.front());

    std::vector<tune::Measured> measured;
    measured.reserve(entrants.size());
    for (const Entrant& e : entrants) {
      measured.push_back({e.candidate->config, e.candidate->cost_us, e.us, e.launches});
    }
    return measured;
  }

 private:
  /// The default choice and each kernel's first two, unless far behind. Then the rest by estimates
  /// with random errors, some of them large: the model must also learn of what it underrates.
  std::vector<const Candidate*> in_order_to_try(const std::vector<Candidate>& offered,
                                                const std::string& by_default) {
    constexpr double far_behind = 2.5;
    std::student_t_distribution<double> error(3);
    std::map<std::string, int> of_kernel;
    std::vector<std::pair<double, const Candidate*>> ranked;
    ranked.reserve(offered.size());
    for (const Candidate& c : offered) {
      const bool leads = ++of_kernel[c.config.substr(0, c.config.find(':'))] <= 2 &&
                         c.cost_us < far_behind * offered.front().cost_us;
      const double guess_us = c.cost_us * std::exp(0.04 * error(random_));
      ranked.emplace_back(c.config == by_default ? -1 : leads ? 0 : guess_us, &c);
    }
    std::sort(ranked.begin(), ranked.end());
    std::vector<const Candidate*> order(std::min(ranked.size(), most_candidates));
    for (size_t i = 0; i < order.size(); ++i) order[i] = ranked[i].second;
    return order;
  }

  oracle::Launchable launchable(const Candidate& candidate) const {
    const Plan plan = candidate.prepare();
    oracle::Launchable kernel{
        [run = plan.run, workspace = workspace_.get()](const Operands& o, cudaStream_t stream) {
          run(o, {stream, workspace});
        }};
    kernel.pack = plan.pack;
    return kernel;
  }

  static void verify(oracle::Trial& trial, const Entrant& entrant) {
    const oracle::Verdict verdict = trial.verify(entrant.kernel, nullptr);
    if (!verdict.passed())
      throw std::runtime_error(entrant.candidate->config + ": " + verdict.failure);
  }

  void time(const oracle::Trial& trial, Entrant& entrant) {
    const auto launch = [&] { entrant.kernel.launch(trial.operands(), nullptr); };
    const double us = entrant.candidate->cost_us;
    for (int warm = us < short_us / 3 ? 3 : us < short_us ? 1 : 0; warm > 0; --warm) launch();
    stopwatch_.rest();
    stopwatch_.time(0, launch);
    entrant.us = std::min(entrant.us, stopwatch_.read().us);
    ++entrant.launches;
  }

  Planner planner_;
  measure::Stopwatch stopwatch_;
  std::shared_ptr<void> workspace_;
  std::minstd_rand random_{1};
};

int run(const std::string& suite, double seconds) {
  suites::Catalog catalog;
  for (const Kernel& kernel : Registry::of_pack().kernels()) catalog.builtin.push_back(kernel.info);
  suites::Selection selection;
  selection.suites = {suite};
  selection.kernels = {"auto"};
  std::vector<suites::Case> cases = suites::select_cases(selection, catalog);
  std::shuffle(cases.begin(), cases.end(), std::minstd_rand(1));
  const Device gpu = subject::open_gpu(0);
  if (!gpu.present()) {
    fmt::print(stderr, "gemm_survey: it needs a GPU, and there is none: {}\n", gpu.name);
    return tune::exit_no_gpu;
  }
  Survey survey(gpu);
  fmt::print("{}", tune::log_header);
  int status = tune::exit_done;
  const auto start = measure::Clock::now();
  for (suites::Case item : cases) {
    if (measure::seconds_since(start) > seconds) break;
    item.problem = as_timed(item.problem);
    try {
      fmt::print("{}", tune::log_rows(item, survey.run(item), {}, measure::Cache::cold, gpu));
    } catch (const std::exception& error) {
      fmt::print(stderr, "gemm_survey: {}: {}\n", name_of(item), error.what());
      status = tune::exit_kernel_failed;
    }
  }
  if (std::fflush(stdout) != 0) throw std::runtime_error("the log could not be written");
  return status;
}

}  // namespace
}  // namespace gemm::fit

int main(int argc, char** argv) try {
  std::string suite;
  double seconds = 300;
  CLI::App app("Times candidates briefly, and prints a tuning log for gemm_fit.", "gemm_survey");
  app.add_option("suite", suite, "The problems, which it takes in a random order")->required();
  app.add_option("--budget", seconds, "Seconds after which it starts no further problem")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? gemm::tune::exit_done : gemm::tune::exit_usage;
  }
  return gemm::fit::run(suite, seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_survey: %s\n", error.what());
  return gemm::tune::exit_usage;
}
