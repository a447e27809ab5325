// What a trial's launches work on, and how their results are judged: a product's operands, or the
// inputs of a user's own operation.
#pragma once

#include "oracle/backend.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {

/// See Trial for the functions of the same names.
class TrialState {
 public:
  explicit TrialState(const TrialSpec& trial_spec)
      : spec(trial_spec), backend(spec.memory == Memory::gpu ? gpu_backend() : host_backend()) {}
  virtual ~TrialState() = default;

  virtual Problem least_problem() const = 0;
  virtual size_t grow(size_t wanted) = 0;
  virtual const Operands& operands(size_t set) const = 0;
  virtual void restart(bool new_distribution) = 0;
  virtual void redraw() {}
  virtual void reinterpret(const Problem& /*problem*/) {}
  virtual Launchable on_dequantized(const Launch& launch) { return {launch}; }
  virtual Step fresh_step(size_t set, int turn) = 0;
  virtual Digest digest() { return {}; }

  /// Forgets what has been staged.
  virtual void begin() = 0;
  virtual void stage(const Launchable& kernel, const Step& step) = 0;
  virtual void write(CUstream_st* stream) = 0;
  virtual void check(CUstream_st* stream) = 0;
  /// Waits for the device, and judges what has been checked.
  virtual Verdict conclude() = 0;
  /// Assumes nothing more of what its memory holds.
  virtual void distrust() {}
  /// Between a launch and its check, for a launch that is alone.
  virtual void watch(size_t /*set*/, CUstream_st* /*stream*/) {}

  /// How many sets of this size there is room for, with those that there are.
  size_t most_sets(size_t sets, size_t bytes) const;
  /// Adds the values and the seed to the first line, which a traceback may follow.
  Verdict failure(Outcome outcome, std::string findings) const;

  TrialSpec spec;
  Backend& backend;
};

std::unique_ptr<TrialState> product_state(const TrialSpec& spec);

}  // namespace gemm::oracle
