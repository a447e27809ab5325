// A product's sets of operands, their one reference, and the verdict on a launch.
#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>
#include <vector>

#include "gemm/error.hpp"
#include "oracle/dequantized.hpp"
#include "oracle/operand_set.hpp"
#include "oracle/trial_state.hpp"

namespace gemm::oracle {
namespace {

/// From here on a product may fill every SM, so that a checking kernel could not overtake it.
constexpr double flops_that_fill_a_gpu = 2e9;

constexpr const char* still_written =
    "the output was still being written after its stream had finished: join every other stream";

class ProductState final : public TrialState {
 public:
  explicit ProductState(const TrialSpec& trial_spec)
      : TrialState(trial_spec), groups_(as_row_major(spec.problem), backend) {
    sets_.emplace_back(spec, reference_, groups_, backend);
    reference_memory_ = allocate_reference(spec, backend);
    ProductState::restart(true);
  }

  Problem least_problem() const override {
    Problem problem = spec.problem;
    problem.groups = groups_.filled();
    return problem;
  }

  size_t grow(size_t wanted) override {
    if (sets_.size() >= wanted) return wanted;
    if (!can_vary()) return 1;
    const size_t most = most_sets(sets_.size(), memory_of_a_set(spec));
    try {
      while (sets_.size() < std::min(wanted, most)) {
        OperandSet set(spec, reference_, groups_, backend);
        if (dequantized_) set.add_dequantized(*dequantized_);
        sets_.emplace_back(std::move(set)).reset(key_);
      }
    } catch (const Error& error) {
      if (error.status() != GEMM_OUT_OF_MEMORY) throw;
    }
    return sets_.size();
  }

  const Operands& operands(size_t set) const override { return sets_.at(set).operands(); }

  Launchable on_dequantized(const Launch& launch) override {
    dequantized_ = dequantized(spec.problem).value();
    for (OperandSet& set : sets_) set.add_dequantized(*dequantized_);
    Launchable kernel{[this, launch](const Operands& given, CUstream_st* stream) {
      const auto has_them = [&](const OperandSet& set) { return set.operands().a == given.a; };
      launch(std::find_if(sets_.begin(), sets_.end(), has_them)->dequantized(given), stream);
    }};
    kernel.takes_dequantized = true;
    return kernel;
  }

  void restart(bool new_distribution) override {
    random_ = mix(spec.seed);
    const uint64_t first_key = mix(random_ + 1);
    if (new_distribution || key_ != first_key || groups_key_ != first_key) return refill(first_key);
    for (OperandSet& set : sets_) set.reset(key_);
  }

  void reinterpret(const Problem& problem) override {
    const Problem before = std::exchange(spec.problem, problem);
    for (OperandSet& set : sets_) set.reinterpret(before);
    restart(true);
  }

  Step fresh_step(size_t set, int /*turn*/) override {
    constexpr std::array starts = {Start::nan, Start::random, Start::zeros, Start::last_result};
    return {Change::both_inputs, Side::left, starts[next_random() % starts.size()], set};
  }

  Digest digest() override {
    const Tally tally = sets_[0].tally_of_output();
    const double ratio = tally.squared_error != 0 ? tally.squared_error / tally.squared_value : 0;
    return {std::sqrt(ratio), tally.checksum};
  }

  void begin() override {
    staged_.clear();
    to_pack_.clear();
    to_collect_.clear();
    is_watched_ = false;
  }

  void stage(const Launchable& kernel, const Step& step) override {
    OperandSet& set = sets_.at(step.set);
    if (step.change == Change::groups) {
      regroup(next_random(), step.routing);
    } else if (can_vary()) {
      set.change(step.change, step.side, next_random());
    } else if (step.change != Change::nothing) {
      refill(next_random());
    }
    const auto [alpha, beta] = step.scalars.value_or(std::pair(spec.alpha, spec.beta));
    const std::tuple state(set.mark(kernel.weights()), alpha, beta);
    const bool sets_up = kernel.set_up && kernel.set_up_for != state;
    if (sets_up) set.reveal_only(kernel.weights());
    set.start_c(step.c, alpha, beta, kernel.declared.reads_c);
    set.dequantize(kernel.takes_dequantized);
    staged_.push_back(&set);
    if (kernel.pack) to_pack_.emplace_back(&kernel, &set);
    if (kernel.collect) to_collect_.emplace_back(&kernel, &set);
    if (!sets_up) return;
    kernel.set_up(set.operands(), nullptr);
    backend.finish();
    kernel.set_up_for = state;
  }

  void write(CUstream_st* stream) override {
    backend.clear_alarm(stream);
    for (OperandSet* set : staged_) set->write(stream);
    for (const auto& [kernel, set] : to_pack_) kernel->pack(set->operands(), stream);
  }

  void watch(size_t set, CUstream_st* stream) override {
    collect(stream);
    const Matrix& output = sets_.at(set).memory()[Role::d];
    is_watched_ = spec.problem.flops() >= flops_that_fill_a_gpu;
    if (is_watched_) backend.watch(output, output.span - 1, stream);
  }

  void check(CUstream_st* stream) override {
    collect(stream);
    for (OperandSet* set : staged_) set->check(stream);
  }

  Verdict conclude() override {
    const Alarm alarm = backend.finish();
    const Verdict verdict =
        alarm.worst <= 1 ? Verdict{Outcome::passed, {}, alarm.worst} : diagnose();
    const bool came_late = is_watched_ && backend.watched_element_changed();
    return came_late ? failure(Outcome::wrong, still_written) : verdict;
  }

  void distrust() override {
    for (OperandSet& set : sets_) set.distrust();
  }

 private:
  uint64_t next_random() { return random_ = mix(random_); }

  /// Other values and groups throughout, and their reference.
  void refill(uint64_t key) {
    key_ = key;
    regroup(key, spec.routing);
  }

  /// Other groups, the first values of the key, and their reference.
  void regroup(uint64_t groups_key, Routing routing) {
    groups_key_ = groups_key;
    groups_.draw(routing, groups_key);
    for (OperandSet& set : sets_) set.reset(key_);
    reference_ = reference_of(spec.problem, sets_[0].memory(), groups_, reference_memory_.get());
    if (reference_.product == nullptr) return;
    sets_[0].write_inputs(nullptr);
    backend.enqueue(reference_, nullptr);
    backend.finish();
  }

  /// A line of one matrix cannot change alone where it is part of other lines in another.
  bool can_vary() const {
    const Placement& memory = sets_[0].memory();
    return !memory[Role::a].overlaps_itself() && !memory[Role::b].overlaps_itself() &&
           !has_lowest_codes(spec.problem, spec.distribution);
  }

  void collect(CUstream_st* stream) {
    for (const auto& [kernel, set] : to_collect_) kernel->collect(set->operands(), stream);
    to_collect_.clear();
  }

  /// What was wrong in the order of the stream, and is right on an idle device, came late.
  Verdict diagnose() {
    Verdict verdict = failure(Outcome::wrong, still_written);
    for (size_t i = 0; i < staged_.size() && !verdict.step; ++i) {
      const std::string findings = staged_[i]->findings();
      if (findings.empty()) continue;
      verdict = failure(Outcome::wrong, findings);
      verdict.step = i;
    }
    distrust();
    return verdict;
  }

  Groups groups_;
  Reference reference_;
  std::optional<Problem> dequantized_;  // once a kernel has asked for its inputs
  std::shared_ptr<void> reference_memory_;
  std::deque<OperandSet> sets_;
  std::vector<OperandSet*> staged_;
  std::vector<std::pair<const Launchable*, const OperandSet*>> to_pack_, to_collect_;
  uint64_t key_ = 0, groups_key_ = 0, random_ = 0;
  bool is_watched_ = false;
};

}  // namespace

std::unique_ptr<TrialState> product_state(const TrialSpec& spec) {
  return std::make_unique<ProductState>(spec);
}

}  // namespace gemm::oracle
