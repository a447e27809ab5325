#include "app/case_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "app/counters.hpp"
#include "gemm/cuda_check.hpp"
#include "measure/profile.hpp"

namespace gemm::bench {
namespace {

using measure::Budget;
using measure::Timing;

// Wall-clock seconds of a repetition, for each kernel in it.
constexpr double rested_seconds = 0.0125, paired_seconds = 0.017, sustained_seconds = 0.3;
// A repetition has four rounds, or two or one if they would keep the card busy for longer than
// this.
constexpr double min_rounds_us = 30'000;
// A kernel that stops working after a few launches must have stopped by the second check.
constexpr int launches_before_second_check = 16;
constexpr double max_extra_launches_us = 200'000;

/// A kernel that takes part in a case.
struct Contender {
  PackPlan plan;
  Stage stage;
  bool default_stream = false;
};

struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_refusal(gemm_status status) {
  return status == GEMM_UNSUPPORTED || status == GEMM_NO_DEVICE || status == GEMM_BAD_CONFIG ||
         status == GEMM_OUT_OF_MEMORY;
}

class CaseRun {
 public:
  CaseRun(Session& session, const Task& task)
      : session_(session), task_(task), options_(session.job().options) {}

  Result measure() {
    enter_ours();
    if (const std::string& fault = session_.screening(task_); !fault.empty())
      throw WrongResult(fault);
    const bool paired = session_.job().against && enter_other_build();
    if (const measure::Peer* peer = session_.peer(task_)) {
      contenders_.push_back({peer->plan, Stage::peer});
      result_.facts.strings["peer"] = peer->name;
    }
    remark(session_.arena(task_).peer_remark);

    const std::vector<Timing> estimate = time(warmup_budget(), false);
    const Budget budget = repetition_budget(estimate, paired);
    for (int i = 0; i < options_.repetitions; ++i) record(time(budget, i % 2 == 1));
    if (blocks_host_) remark("its launcher waits for the GPU, so its time includes the host's");

    launch_some_more(estimate[0].us);
    check_on_new_values(contenders_[0]);
    if (paired) check_other_build_again();
    return result_;
  }

  Result profile() {
    enter_ours();
    measure::run_in_ranges(timed(contenders_[0]), task_.item.kernel, to_string(task_.item.problem),
                           device(), options_.method.cache);
    return result_;
  }

 private:
  oracle::Trial& trial() { return session_.arena(task_).trial; }
  Device device() const { return task_.on_host() ? Device() : session_.device(); }

  oracle::Launch checked(const Contender& contender) {
    return [this, &contender](const Operands& operands, CUstream_st* stream) {
      session_.pulse().beat(contender.stage);
      contender.plan.run(operands, stream);
    };
  }

  measure::Launch timed(const Contender& contender) {
    return [launch = checked(contender), operands = trial().operands()](CUstream_st* stream) {
      launch(operands, stream);
    };
  }

  void remark(const std::string& text) {
    result_.message += (result_.message.empty() || text.empty() ? "" : "; ") + text;
  }

  void require(const oracle::Verdict& verdict, const Contender& contender,
               const std::string& when) {
    if (!verdict.passed()) throw WrongResult(when + verdict.failure);
    if (contender.stage != Stage::kernel) return;
    double& worst = result_.facts.numbers["max_error"];
    worst = std::max(worst, verdict.max_error);
  }

  /// Plans and verifies a kernel, on the stream on which it will be timed.
  void enter(const PackContext& context, const KernelInfo& info, Stage stage, const char* prefix) {
    session_.pulse().beat(Stage::planning);
    const Contender contender{context.plan(info.name, task_.item.problem, options_.config), stage,
                              info.default_stream};
    require(trial().verify(checked(contender), nullptr), contender, "");
    add_plan(result_.facts, contender.plan.info(), prefix);
    contenders_.push_back(contender);
  }

  void enter_ours() {
    enter(session_.context(task_), task_.info(), Stage::kernel, "");
    if (task_.info().rung > 0) result_.facts.numbers["rung"] = task_.info().rung;
  }

  /// What the other build lacks or gets wrong is not this build's fault: the case runs unpaired.
  bool enter_other_build() {
    const KernelInfo* info =
        find_kernel(*session_.job().against, task_.info().name, task_.info().types);
    if (info == nullptr || info->architectures.is_host() != task_.on_host()) {
      remark("the other build has no such kernel");
      return false;
    }
    try {
      enter(session_.against(), *info, Stage::other_build, "against_");
      return true;
    } catch (const std::runtime_error& error) {
      if (!session_.healthy()) throw;
      remark(fmt::format("not compared with the other build: {}", error.what()));
      return false;
    }
  }

  bool sustained() const {
    return options_.method.load == measure::Load::sustained && !task_.on_host();
  }

  Budget warmup_budget() const {
    return {options_.warmup_seconds.value_or(sustained() ? 1 : 0.01), 1};
  }

  Budget repetition_budget(const std::vector<Timing>& estimate, bool paired) const {
    if (options_.rounds) return {0, *options_.rounds, *options_.rounds};
    double round_us = 0;
    for (const Timing& timing : estimate) round_us += timing.us;
    const double each = sustained() ? sustained_seconds : paired ? paired_seconds : rested_seconds;
    int min_rounds = 4;
    while (min_rounds > 1 && min_rounds * round_us > min_rounds_us) min_rounds /= 2;
    return {options_.repetition_seconds.value_or(each * static_cast<double>(estimate.size())),
            min_rounds};
  }

  /// One timing for each contender, in their order, whichever of the first two goes first.
  std::vector<Timing> time(const Budget& budget, bool second_starts) {
    std::vector<measure::Launch> launches;
    launches.reserve(contenders_.size());
    for (const Contender& contender : contenders_) launches.push_back(timed(contender));
    const size_t first = second_starts && launches.size() > 1 ? 1 : 0;
    std::swap(launches[0], launches[first]);
    std::vector<Timing> timings = session_.timer(task_).time(launches, budget);
    std::swap(timings[0], timings[first]);
    launches_ += timings[0].launches;
    return timings;
  }

  void record(const std::vector<Timing>& timings) {
    Repetition repetition{timings[0].us, {}};
    Facts& facts = repetition.facts;
    if (!task_.on_host()) add_card_state(facts, session_.card_state());
    add_speed(facts, task_.item.problem, repetition.us, device());
    facts.numbers["launches"] = timings[0].launches;
    for (size_t i = 1; i < timings.size(); ++i) {
      if (contenders_[i].stage == Stage::peer) {
        facts.numbers["peer_us"] = timings[i].us;
        facts.numbers["vs_cublas"] = timings[i].us / repetition.us;
      } else {
        facts.numbers["against_us"] = timings[i].us;
        facts.numbers["against_ratio"] = repetition.us / timings[i].us;
      }
    }
    blocks_host_ = timings[0].blocks_host;
    result_.repetitions.push_back(std::move(repetition));
  }

  void launch_some_more(double launch_us) {
    const int missing = launches_before_second_check - launches_;
    if (missing * launch_us > max_extra_launches_us) return;
    for (int i = 0; i < missing; ++i) timed(contenders_[0])(nullptr);
    if (!task_.on_host()) check_cuda(cudaDeviceSynchronize(), "running a launch");
  }

  /// The default stream waits for most other streams, which would hide work that a kernel starts
  /// elsewhere and never joins. So this check is made on a stream that waits for none.
  void check_on_new_values(const Contender& contender) {
    CUstream_st* stream =
        task_.on_host() || contender.default_stream ? nullptr : session_.side_stream();
    session_.pulse().beat(contender.stage);
    oracle::Verdict verdict = trial().verify_on_new_values(checked(contender), stream);
    if (verdict.outcome == oracle::Outcome::wrong && stream != nullptr &&
        trial().verify(checked(contender), nullptr).passed()) {
      verdict.failure +=
          ". It was right on the default stream: it may not keep to the stream "
          "that it is given, or may have a race";
    }
    require(verdict, contender, "after timing, on new values: ");
  }

  /// The values are already new to it.
  void check_other_build_again() {
    const oracle::Verdict verdict = trial().verify(checked(contenders_[1]), nullptr);
    if (verdict.outcome == oracle::Outcome::crashed) require(verdict, contenders_[1], "");
    if (verdict.passed()) return;
    remark("not compared with the other build, which was wrong after timing: " + verdict.failure);
    for (Repetition& repetition : result_.repetitions) {
      repetition.facts.numbers.erase("against_us");
      repetition.facts.numbers.erase("against_ratio");
    }
  }

  Session& session_;
  const Task& task_;
  const Options& options_;
  std::vector<Contender> contenders_;  // ours, then the other build's and the peer if they exist
  Result result_;
  int launches_ = 0;
  bool blocks_host_ = false;
};

Result failure(Session& session, const std::string& cause) {
  const Stage stage = session.pulse().stage;
  const bool healthy = session.healthy();
  if (healthy) session.drop_arena();  // The next case starts from its seed, as it would alone.
  return without_time(healthy ? Status::failed : Status::crashed, blame(stage, cause));
}

/// Names the other build's kernel if that takes the case, so that losing a case does not pass.
Result refusal(Session& session, const Task& task, const std::string& reason) {
  Result result = without_time(Status::skipped, reason);
  if (!session.job().against) return result;
  session.pulse().beat(Stage::other_build);
  try {
    const PackPlan plan =
        session.against().plan(task.item.kernel, task.item.problem, session.job().options.config);
    result.facts.strings["against_kernel"] = plan.info().kernel;
    result.message += "; the other build takes it";
    return result;
  } catch (const Error&) {
    return result;
  }
}

Result attempt(Session& session, const Task& task, Result (CaseRun::*step)()) {
  try {
    return (CaseRun(session, task).*step)();
  } catch (const Error& error) {
    if (is_refusal(error.status())) return refusal(session, task, error.what());
    return failure(session, error.what());
  } catch (const std::exception& error) {
    return failure(session, error.what());
  }
}

}  // namespace

Result measure_case(Session& session, const Task& task) {
  return attempt(session, task, &CaseRun::measure);
}

Result profile_case(Session& session, const Task& task) {
  return attempt(session, task, &CaseRun::profile);
}

}  // namespace gemm::bench
