#include "measure/checked.hpp"

#include <fmt/format.h>

#include <utility>

#include "subject/graph.hpp"

namespace gemm::measure {

Supply::Supply(oracle::Trial& trial, const Kernels& kernels, size_t call)
    : trial_(trial), sets_(trial.grow(2)), call_(call) {
  for (const oracle::Launchable* kernel : kernels) {
    if (kernel->set_up) prepared_ = kernel;
  }
}

oracle::Step Supply::next(int round) {
  const size_t turn = call_ + (prepared_ != nullptr ? 0 : round / 2);
  oracle::Step step = trial_.fresh_step(turn % sets_, round);
  if (!std::exchange(is_first_, false) && prepared_ != nullptr) {
    step.change = oracle::Change::one_input;
    step.side = other(prepared_->weights());
  }
  return step;
}

void require_pass(const oracle::Launchable& kernel, const oracle::Verdict& verdict) {
  if (verdict.passed()) return;
  throw Disqualified(kernel, "in a timed launch: " + verdict.failure, verdict.outcome);
}

void require_time(const oracle::Launchable& kernel, const Sample& sample, double least_us) {
  if (sample.us >= least_us) return;
  throw Disqualified(kernel, fmt::format("a launch took {:.3g} us, but this card needs at least "
                                         "{:.3g} us: some of its work escaped the clock",
                                         sample.us, least_us));
}

void require_joined(const Kernels& kernels, const std::vector<Timing>& timings) {
  // A single one may be another process's doing, and only counts in its time.
  constexpr int fewest_unjoined = 4;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Timing& timing = timings[i];
    if (timing.unjoined < fewest_unjoined || 2 * timing.unjoined <= timing.launches) continue;
    throw Disqualified(*kernels[i], subject::leaves_work_unjoined);
  }
}

Sample checked_sample(oracle::Trial& trial, const oracle::Launchable& kernel, double least_us,
                      const std::function<void()>& enqueue, const std::function<Sample()>& read) {
  const oracle::Verdict verdict = trial.judge(enqueue);
  require_pass(kernel, verdict);
  Sample sample = read();
  sample.max_error = verdict.max_error;
  require_time(kernel, sample, least_us);
  return sample;
}

std::vector<Timing> take_turns(const Kernels& kernels, const Budget& budget,
                               const std::function<Sample(const oracle::Launchable&, int)>& take) {
  const std::vector<Timing> timings =
      alternate(kernels.size(), budget,
                [&](size_t index, int round) { return take(*kernels[index], round); });
  require_joined(kernels, timings);
  return timings;
}

}  // namespace gemm::measure
