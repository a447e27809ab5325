// What every timer does around its clock: new operands before a launch, and a verdict after it.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "measure/rounds.hpp"

namespace gemm::measure {

/// Chooses the operands of the launches in one call of Timer::time.
class Supply {
 public:
  /// `call` counts the timer's calls, so that even those of a single round change addresses.
  Supply(oracle::Trial& trial, const Kernels& kernels, size_t call);

  /// Both orders of a pair of rounds share their addresses. If a kernel has a set-up, the addresses
  /// and its B change only from call to call.
  oracle::Step next(int round);

 private:
  oracle::Trial& trial_;
  const oracle::Launchable* prepared_ = nullptr;
  size_t sets_, call_;
  bool is_first_ = true;
};

/// Runs `enqueue` as Trial::judge does, then reads the clock. Throws Disqualified unless the result
/// is right and the time is at least `least_us`.
Sample checked_sample(oracle::Trial& trial, const oracle::Launchable& kernel, double least_us,
                      const std::function<void()>& enqueue, const std::function<Sample()>& read);

/// Each throws Disqualified: for a wrong result, a time that cannot be, and a kernel that mostly
/// leaves work unjoined.
void require_pass(const oracle::Launchable& kernel, const oracle::Verdict& verdict);
void require_time(const oracle::Launchable& kernel, const Sample& sample, double least_us);
void require_joined(const Kernels& kernels, const std::vector<Timing>& timings);

/// alternate(), and then require_joined().
std::vector<Timing> take_turns(const Kernels& kernels, const Budget& budget,
                               const std::function<Sample(const oracle::Launchable&, int)>& take);

}  // namespace gemm::measure
