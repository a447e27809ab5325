// The host's clock around a launch.
#include "measure/checked.hpp"

namespace gemm::measure {
namespace {

class HostTimer final : public Timer {
 public:
  std::vector<Timing> time(oracle::Trial& trial, const Kernels& kernels,
                           const Budget& budget) override {
    Supply supply(trial, kernels, calls_++);
    return take_turns(kernels, budget, [&](const oracle::Launchable& kernel, int round) {
      const oracle::Step step = supply.next(round);
      Sample sample;
      const auto launch = [&] {
        trial.stage(kernel, step);
        trial.write(nullptr);
        const auto start = Clock::now();
        kernel.launch(trial.operands(step.set), nullptr);
        sample.us = seconds_since(start) * 1e6;
        trial.check(nullptr);
      };
      return checked_sample(trial, kernel, 0, launch, [&] { return sample; });
    });
  }

 private:
  size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Timer> make_host_timer() { return std::make_unique<HostTimer>(); }

}  // namespace gemm::measure
