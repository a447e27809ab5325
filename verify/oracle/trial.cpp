// The order of a trial's steps, and what becomes of an error in one.
#include "oracle/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "gemm/error.hpp"
#include "oracle/trial_state.hpp"

namespace gemm::oracle {

bool operator==(const TrialSpec& left, const TrialSpec& right) {
  const auto fields = [](const TrialSpec& s) {
    return std::tie(s.problem, s.alpha, s.beta, s.seed, s.distribution, s.memory, s.guard_bands,
                    s.in_place, s.routing, s.rounds_partial_sums, s.operation);
  };
  return fields(left) == fields(right);
}

Launchable launchable(const PackPlan& plan, const Declarations& declared) {
  Launchable kernel{[plan](const Operands& o, CUstream_st* stream) { plan.run(o, stream); },
                    declared};
  if (declared.prepares || plan.is_packed()) {
    (plan.is_packed() ? kernel.pack : kernel.set_up) =
        [plan](const Operands& o, CUstream_st* stream) { plan.set_up(o, stream); };
  }
  if (declared.returns) {
    kernel.collect = [plan](const Operands& o, CUstream_st* stream) { plan.collect(o, stream); };
  }
  return kernel;
}

size_t TrialState::most_sets(size_t sets, size_t bytes) const {
  const size_t room =
      std::min(Trial::most_extra_bytes, (backend.free_bytes() + (sets - 1) * bytes) / 2);
  return 1 + room / std::max<size_t>(bytes, 1);
}

Verdict TrialState::failure(Outcome outcome, std::string findings) const {
  const std::string_view values =
      spec.operation != nullptr ? "its own" : to_string(spec.distribution);
  findings.insert(std::min(findings.find('\n'), findings.size()),
                  fmt::format(" ({} values, seed {})", values, spec.seed));
  return {outcome, findings};
}

Trial::Trial(const TrialSpec& spec) {
  validate(spec.problem);
  state_ = spec.operation != nullptr ? spec.operation->open(spec) : product_state(spec);
}

Trial::Trial(Trial&&) noexcept = default;
Trial& Trial::operator=(Trial&&) noexcept = default;
Trial::~Trial() = default;

const TrialSpec& Trial::spec() const { return state_->spec; }
Problem Trial::least_problem() const { return state_->least_problem(); }
const Operands& Trial::operands(size_t set) const { return state_->operands(set); }
size_t Trial::grow(size_t wanted) { return state_->grow(wanted); }

void Trial::restart(Distribution distribution) {
  state_->restart(std::exchange(state_->spec.distribution, distribution) != distribution);
}

void Trial::reinterpret(const Problem& problem) { state_->reinterpret(problem); }
Launchable Trial::on_dequantized(const Launch& launch) { return state_->on_dequantized(launch); }
void Trial::redraw() { state_->redraw(); }
Step Trial::fresh_step(size_t set, int turn) { return state_->fresh_step(set, turn); }
Digest Trial::digest() { return state_->digest(); }
void Trial::stage(const Launchable& kernel, const Step& step) { state_->stage(kernel, step); }
void Trial::write(CUstream_st* stream) { state_->write(stream); }
void Trial::check(CUstream_st* stream) { state_->check(stream); }

Verdict Trial::judge(const std::function<void()>& enqueue) {
  try {
    state_->begin();
    enqueue();
    return state_->conclude();
  } catch (const std::exception& error) {
    state_->distrust();
    try {
      state_->backend.finish();
    } catch (const Error&) {
      return state_->failure(Outcome::crashed, fmt::format("crashed: {}", error.what()));
    }
    const gemm_status status = status_of(error);
    if (status == GEMM_UNSUPPORTED || status == GEMM_OUT_OF_MEMORY) throw;
    return state_->failure(Outcome::launch_error, fmt::format("launch error: {}", error.what()));
  }
}

Verdict Trial::verify(const Launchable& kernel, CUstream_st* stream, const Step& step) {
  return judge([&] {
    stage(kernel, step);
    // Behind the hold, work that does not wait for the stream is overwritten by C's reset, and work
    // that the stream does not wait for is overtaken by the check, however slow the host is.
    state_->backend.hold(stream);
    write(stream);
    kernel.launch(operands(step.set), stream);
    state_->watch(step.set, stream);
    check(stream);
  });
}

}  // namespace gemm::oracle
