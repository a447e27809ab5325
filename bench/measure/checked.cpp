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
  oracle::Step step = trial_.fresh_step(turn % sets_);
  if (!std::exchange(is_first_, false) && prepared_ != nullptr) {
    step.change = oracle::Change::one_input;
    step.side = other(prepared_->weights());
  }
  return step;
}

Sample checked_sample(oracle::Trial& trial, const oracle::Launchable& kernel, double least_us,
                      const std::function<void()>& enqueue, const std::function<Sample()>& read) {
  const oracle::Verdict verdict = trial.judge(enqueue);
  if (!verdict.passed()) {
    throw Disqualified(kernel, "in a timed launch: " + verdict.failure, verdict.outcome);
  }
  Sample sample = read();
  sample.max_error = verdict.max_error;
  if (sample.us >= least_us) return sample;
  throw Disqualified(kernel, fmt::format("a launch took {:.3g} us, but this card needs at least "
                                         "{:.3g} us: some of its work escaped the clock",
                                         sample.us, least_us));
}

std::vector<Timing> take_turns(const Kernels& kernels, const Budget& budget,
                               const std::function<Sample(const oracle::Launchable&, int)>& take) {
  // A single one may be another process's doing, and only counts in its time.
  constexpr int fewest_unjoined = 4;
  std::vector<int> unjoined(kernels.size());
  const std::vector<Timing> timings = alternate(kernels.size(), budget, [&](size_t i, int round) {
    const Sample sample = take(*kernels[i], round);
    unjoined[i] += sample.unjoined ? 1 : 0;
    return sample;
  });
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (unjoined[i] < fewest_unjoined || 2 * unjoined[i] <= timings[i].launches) continue;
    throw Disqualified(*kernels[i], subject::leaves_work_unjoined);
  }
  return timings;
}

}  // namespace gemm::measure
