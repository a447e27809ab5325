// The order of a trial's steps, and the verdict that follows from their tallies.
#include "oracle/trial.hpp"

#include <fmt/format.h>

#include <cmath>
#include <tuple>
#include <vector>

#include "gemm/error.hpp"
#include "oracle/backend.hpp"
#include "oracle/diagnosis.hpp"
#include "oracle/passes.hpp"
#include "oracle/placement.hpp"

namespace gemm::oracle {
namespace {

using Mode = ContentsPass::Mode;

/// From here on a product may fill every SM, so that a checking kernel could not overtake it.
constexpr double flops_that_fill_a_gpu = 2e9;

TrialSpec validated(const TrialSpec& spec) {
  validate(spec.problem);
  return spec;
}

void add_finding(std::string& findings, const std::string& finding) {
  if (!finding.empty()) findings += (findings.empty() ? "" : "; ") + finding;
}

}  // namespace

bool operator==(const TrialSpec& left, const TrialSpec& right) {
  const auto fields = [](const TrialSpec& s) {
    return std::tie(s.problem, s.alpha, s.beta, s.seed, s.distribution, s.memory, s.guard_bands);
  };
  return fields(left) == fields(right);
}

class Trial::State {
 public:
  explicit State(const TrialSpec& trial_spec)
      : spec(validated(trial_spec)),
        backend_(spec.memory == Memory::gpu ? gpu_backend() : host_backend()),
        memory_(spec, backend_) {
    operands = {memory_.a.data, memory_.b.data, memory_.c.data, spec.alpha, spec.beta};
    if (spec.problem.column_major) std::swap(operands.a, operands.b);
    refill();
  }

  void refill() {
    ++filling_;
    write({Operand::a, Operand::b, Operand::c});
    if (memory_.reference.product != nullptr) backend_.enqueue(memory_.reference, nullptr);
    backend_.finish();
  }

  void restore(std::initializer_list<Operand> which) {
    write(which);
    backend_.finish();
  }

  Verdict launch_and_check(const Launch& launch, CUstream_st* stream) {
    // Behind the hold, work that does not wait for the stream is overwritten by C's reset, and work
    // that the stream does not wait for is overtaken by the check, however slow the host is.
    backend_.hold(stream);
    backend_.enqueue(pass(Operand::c, Mode::write), stream);
    launch(operands, stream);
    const bool watch = spec.problem.flops() >= flops_that_fill_a_gpu;
    if (watch) backend_.watch(memory_.c, memory_.c.span - 1, stream);
    backend_.enqueue(result_pass(), stream);
    const std::vector<Tally> tallies = finish_with_inputs(stream);

    const Tally& result = tallies[0];
    std::string findings;
    if ((watch && backend_.watched_element_changed()) || (result.wrong > 0 && changed(result))) {
      findings = "C was still being written after its stream had finished: join every other stream";
    } else if (result.wrong > 0) {
      findings = describe_errors(result, memory_.c, spec.problem.column_major);
    }
    add_finding(findings, damage(tallies));
    Verdict verdict = conclude(findings);
    verdict.max_error = result.worst.fraction;
    verdict.checksum = result.checksum;
    if (result.squared_error != 0) {
      verdict.relative_error = std::sqrt(result.squared_error / result.squared_value);
    }
    return verdict;
  }

  Verdict check_surroundings(CUstream_st* stream) {
    backend_.enqueue(pass(Operand::c, Mode::check_surroundings), stream);
    return conclude(damage(finish_with_inputs(stream)));
  }

  /// Runs `check`, and turns what it throws into a verdict.
  template <class Check>
  Verdict guarded(const Check& check) {
    try {
      return check();
    } catch (const std::exception& error) {
      try {
        restore({Operand::a, Operand::b, Operand::c});
      } catch (const Error&) {
        return failure(Outcome::crashed, fmt::format("crashed: {}", error.what()));
      }
      const auto* known = dynamic_cast<const Error*>(&error);
      const gemm_status status = known != nullptr ? known->status() : GEMM_INTERNAL_ERROR;
      if (status == GEMM_UNSUPPORTED || status == GEMM_OUT_OF_MEMORY) throw;
      return failure(Outcome::launch_error, fmt::format("launch error: {}", error.what()));
    }
  }

  const TrialSpec spec;
  Operands operands;

 private:
  const Matrix& matrix(Operand operand) const {
    if (operand == Operand::c) return memory_.c;
    return (operand == Operand::a) != spec.problem.column_major ? memory_.a : memory_.b;
  }

  Contents contents(Operand operand) const {
    const uint64_t key = mix(mix(mix(spec.seed) + filling_) + static_cast<uint64_t>(operand));
    const bool unread = (operand == Operand::c ? spec.beta : spec.alpha) == 0;
    return {matrix(operand), {spec.distribution, operand, key, spec.problem.k, unread}};
  }

  ContentsPass pass(Operand operand, Mode mode) const { return {contents(operand), mode}; }

  ResultPass result_pass() const {
    return {contents(Operand::c), memory_.reference, bound_for(spec), spec.alpha, spec.beta};
  }

  void write(std::initializer_list<Operand> which) {
    for (const Operand operand : which) backend_.enqueue(pass(operand, Mode::write), nullptr);
  }

  /// After a pass over C: the tallies of C, A and B.
  std::vector<Tally> finish_with_inputs(CUstream_st* stream) {
    backend_.enqueue(pass(Operand::a, Mode::check), stream);
    backend_.enqueue(pass(Operand::b, Mode::check), stream);
    return backend_.finish();
  }

  std::string damage(const std::vector<Tally>& tallies) const {
    constexpr Operand order[] = {Operand::c, Operand::a, Operand::b};
    std::string findings;
    for (size_t i = 0; i < tallies.size(); ++i) {
      if (tallies[i].damaged == 0) continue;
      add_finding(findings, describe_damage(tallies[i], matrix(order[i]), "CAB"[i]));
    }
    return findings;
  }

  /// Whether C, with the device idle, differs from what the earlier pass saw.
  bool changed(const Tally& earlier) {
    backend_.enqueue(result_pass(), nullptr);
    return backend_.finish()[0].checksum != earlier.checksum;
  }

  Verdict conclude(const std::string& findings) {
    if (findings.empty()) return {};
    restore({Operand::a, Operand::b, Operand::c});
    return failure(Outcome::wrong, findings);
  }

  Verdict failure(Outcome outcome, const std::string& findings) const {
    const std::string refills = filling_ > 1 ? fmt::format(", refill {}", filling_ - 1) : "";
    return {outcome, fmt::format("{} ({} values, seed {}{})", findings,
                                 to_string(spec.distribution), spec.seed, refills)};
  }

  Backend& backend_;
  Placement memory_;
  uint64_t filling_ = 0;
};

Trial::Trial(const TrialSpec& spec) : state_(std::make_unique<State>(spec)) {}
Trial::Trial(Trial&&) noexcept = default;
Trial& Trial::operator=(Trial&&) noexcept = default;
Trial::~Trial() = default;

const TrialSpec& Trial::spec() const { return state_->spec; }
const Operands& Trial::operands() const { return state_->operands; }
void Trial::refill() { state_->refill(); }
void Trial::reset_c() { state_->restore({Operand::c}); }

Verdict Trial::verify(const Launch& launch, CUstream_st* stream) {
  return state_->guarded([&] { return state_->launch_and_check(launch, stream); });
}

Verdict Trial::verify_on_new_values(const Launch& launch, CUstream_st* stream) {
  return state_->guarded([&] {
    Verdict so_far = state_->check_surroundings(stream);
    if (!so_far.passed()) return so_far;
    state_->refill();
    return state_->launch_and_check(launch, stream);
  });
}

}  // namespace gemm::oracle
