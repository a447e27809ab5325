// --bisect: builds and measures the commits that the search asks for.
#include <cmath>
#include <map>
#include <regex>

#include "failure.hpp"
#include "io/files.hpp"
#include "modes.hpp"
#include "search.hpp"
#include "verdicts.hpp"

namespace gemm::compare {
namespace {

constexpr int attempts = 3;  // For a commit that is too noisy

enum class Outcome { slower, pass, no_build, no_ancestor, no_run, noisy, wrong };

const char* to_string(Outcome outcome) {
  constexpr std::array names = {"slower",
                                "pass",
                                "does not build",
                                "has no ancestor that builds",
                                "does not run",
                                "too noisy",
                                "has a wrong or missing case"};
  return names.at(static_cast<std::size_t>(outcome));
}

Cases slower_cases(const gate::Comparison& verdicts) {
  Cases cases;
  for (const gate::Finding& finding : verdicts.findings) {
    if (finding.verdict == gate::Verdict::slower) cases.push_back(finding.measured);
  }
  return cases;
}

class Bisection : public Commits {
 public:
  Bisection(const Workshop& shop, const Repository& repository, gate::CompareOptions limits)
      : shop_(shop),
        repository_(repository),
        limits_(std::move(limits)),
        sides_(compared_sides(shop, repository)),
        bench_(shop, sides_.get()) {
    fs::create_directories(shop.out / "bisect");
    const std::regex log(R"([0-9a-f]{40,}\.log)");
    for (const fs::path& file : fs::directory_iterator(shop.out / "bisect")) {
      if (std::regex_match(file.filename().string(), log)) fs::remove(file);
    }
  }

  int find(const std::string& good, const std::string& bad) {
    sides_->good = good;
    for (const std::string& commit : {good, bad}) {
      if (builds(commit)) continue;
      show_log(commit);
      gate::refuse("{:.7} does not build", commit);
    }
    if (measure(bad, good) != Step::slower) return give_up(good, bad);
    const Cases slower = slower_cases(last_);
    say(fmt::format("Searching on the cases that are slower: {}", slower.size()));
    bench_ = bench_.only(slower);
    sought_ = slower.size();
    const Blame blame = search(*this, good, bad);
    // The reports that stay are those of the change that was found.
    const bool is_slower = measure(blame.suspects.back(), blame.before) == Step::slower;
    if (fs::exists(shop_.out / "verdicts.json")) explain_in_summary(shop_);
    conclude(blame, is_slower);
    return blame.is_certain() ? exit_pass : exit_noisy;
  }

 private:
  std::vector<Words> between(const std::string& ancestor,
                             const std::string& commit) const override {
    return repository_.between(ancestor, commit);
  }
  Words parents(const std::string& commit) const override { return repository_.parents(commit); }
  std::string fork_of(const std::string& a, const std::string& b) const override {
    return repository_.fork_of(a, b);
  }

  Step measure(const std::string& commit, const std::string& ancestor) override {
    last_ = {};
    shop_.clear_reports();
    Outcome& outcome = outcomes_[commit] = Outcome::noisy;
    if (!builds(commit)) outcome = Outcome::no_build;
    if (!builds(ancestor)) outcome = Outcome::no_ancestor;
    for (int attempt = 0; attempt < attempts && outcome == Outcome::noisy; ++attempt)
      outcome = logged(commit, [&] { pair(commit, ancestor); }) ? last_outcome() : Outcome::no_run;
    say(fmt::format("{}  against {:.7}: {}{}", repository_.describe(commit, "%h %<(50,trunc)%s"),
                    ancestor, to_string(outcome), largest_change()));
    if (outcome == Outcome::slower) return Step::slower;
    return outcome == Outcome::pass ? Step::pass : Step::skipped;
  }

  fs::path log_of(const std::string& commit) const {
    return shop_.out / "bisect" / (commit + ".log");
  }
  fs::path pack_of(const std::string& commit) const { return shop_.scratch / (commit + ".so"); }
  void show_log(const std::string& commit) const {
    fmt::print(stderr, "{}", text_of(log_of(commit)));
  }

  // False if the commit is to blame for a failure.
  bool logged(const std::string& commit, const std::function<void()>& action) const {
    try {
      const Log log(log_of(commit));
      blaming_the_commit(action);
      return true;
    } catch (const BrokenCommit& failure) {
      const Log log(log_of(commit));
      fmt::print("{}\n", failure.what());
      return false;
    } catch (const Failure&) {
      show_log(commit);
      throw;
    }
  }

  bool builds(const std::string& commit) {
    const auto [entry, is_new] = built_.try_emplace(commit);
    if (is_new)
      entry->second = logged(commit, [&] { sides_->build(repository_, commit, pack_of(commit)); });
    return entry->second;
  }

  void pair(const std::string& commit, const std::string& ancestor) {
    shop_.clear_reports();
    replace_file(pack_of(commit), sides_->head);
    replace_file(pack_of(ancestor), sides_->base);
    const Checks checks = verify(shop_, sides_->head);
    const Bench bench =
        bench_.against(*sides_, ancestor)
            .naming(shop_.options.sources.empty() ? "commit" : "source_commit", short_hash(commit));
    last_ = judge_pairs(bench.measure(shop_.out / "results.json"), limits_,
                        [&](const Cases& cases, const Recheck& recheck) {
                          return bench.measure_again(cases, recheck, shop_.out / "");
                        });
    is_verified_ = checks.failed.empty();
    publish(shop_, last_, checks);
  }

  Outcome last_outcome() const {
    if (!is_verified_) return Outcome::wrong;
    if (last_.count(gate::Verdict::slower) > 0) return Outcome::slower;
    if (last_.outcome() == gate::ExitCode::noisy) return Outcome::noisy;
    const std::size_t timed =
        last_.count(gate::Verdict::unchanged) + last_.count(gate::Verdict::faster);
    return last_.outcome() == gate::ExitCode::pass && timed >= sought_ ? Outcome::pass
                                                                       : Outcome::wrong;
  }

  std::string largest_change() const {
    double largest = gate::unknown;
    for (const gate::Finding& finding : last_.findings) {
      if (finding.judged()) largest = std::fmax(largest, finding.judged()->measured.estimate);
    }
    return std::isnan(largest) ? "" : fmt::format(", {:+.1f}%", std::expm1(largest) * 100);
  }

  int give_up(const std::string& good, const std::string& bad) const {
    show_log(bad);
    if (outcomes_.at(bad) == Outcome::no_run) return exit_unusable;
    if (outcomes_.at(bad) == Outcome::noisy) return exit_noisy;
    if (!is_verified_)
      gate::refuse("{:.7} fails gemm_verify; name a commit that is right and slower", bad);
    fmt::print("No case is slower in {:.7} than in {:.7}, so there is nothing to search for.\n",
               bad, good);
    return exit_fail;
  }

  void conclude(const Blame& blame, bool is_slower) const {
    std::string summary;
    const auto state = [&](const std::string& line) {
      fmt::print("{}\n", line);
      summary += line + "\n\n";
    };
    const std::string& found = blame.suspects.back();
    if (blame.is_certain()) {
      state(fmt::format("The first slower commit is {}.", found));
      fmt::print("  {}\n  {}\n", repository_.describe(found, "%s"),
                 repository_.describe(found, "%an, %as"));
      if (!is_slower)
        state(
            "Against its parent alone it is not judged slower, so earlier commits share the loss.");
    } else {
      state("The answer is open: skipped commits hide the first slower one. It is one of these:");
      for (const std::string& commit : blame.suspects)
        state(fmt::format("- {} ({})", commit,
                          to_string(commit == found ? Outcome::slower : outcomes_.at(commit))));
      for (const std::string& commit : blame.branches)
        state(fmt::format("- the merged branch that ends in {} ({})", commit,
                          to_string(outcomes_.at(commit))));
    }
    if (const std::size_t count = last_.count(gate::Verdict::slower); is_slower && count != sought_)
      state(
          fmt::format("That accounts for {} of {} slower cases. Search on from it for the others.",
                      count, sought_));
    gate::write_text(shop_.out / "summary.md", summary + text_of(shop_.out / "summary.md"));
    say("Results, reports and each commit's log are in " + shop_.out.string());
  }

  const Workshop& shop_;
  const Repository& repository_;
  gate::CompareOptions limits_;
  std::unique_ptr<Sides> sides_;
  Bench bench_;
  std::size_t sought_ = 0;  // The number of cases that are slower in BAD
  std::map<std::string, bool> built_;
  std::map<std::string, Outcome> outcomes_;
  gate::Comparison last_;  // Of the last commit that was measured
  bool is_verified_ = true;
};

}  // namespace

int find_slower_commit(const Workshop& shop) {
  const Words& names = shop.options.commits;
  gate::CompareOptions limits = limits_of(shop.options);
  const Repository repository = compared_repository(shop);
  const std::string named = named_commit(repository, names[0]),
                    bad = named_commit(repository, names[1]);
  const std::string good = repository.fork_of(named, bad);
  if (good.empty())
    gate::refuse("{} and {} have no common ancestor; a shallow clone must fetch more history",
                 names[0], names[1]);
  if (good == bad)
    gate::refuse("{} is not later than {}; name the good commit first", names[1], names[0]);
  if (good != named) say(names[0] + " is on another branch, so the search starts where they fork");
  shop.build_programs();
  shop.clear_reports();
  return Bisection(shop, repository, std::move(limits)).find(good, bad);
}

}  // namespace gemm::compare
