#include "app/screening.hpp"

#include <fmt/format.h>

namespace gemm::bench {
namespace {

/// Sizes and padding are round, so that a kernel with limits on them still takes part.
suites::Case telling_case(const Task& task, bool padded) {
  const Problem& timed = task.item.problem;
  const int64_t unit = task.on_host() ? 8 : 256;
  Problem p = dense_problem(timed.types, 3 * unit, 2 * unit, unit, timed.trans_a, timed.trans_b);
  if (padded) {
    p.lda += unit;
    p.ldb += unit;
    p.ldc += unit;
  }
  return {task.item.kernel, p, -1.5F, 0.5F, ""};
}

}  // namespace

std::string screen(const PackContext& context, const Task& task, const Options& options,
                   Pulse& pulse) {
  for (const bool padded : {true, false}) {
    Task small = task;
    small.item = telling_case(task, padded);
    try {
      pulse.beat(Stage::planning);
      const PackPlan plan = context.plan(small.item.kernel, small.item.problem);
      oracle::Trial trial(trial_spec(small, options));
      pulse.beat(Stage::kernel);
      const oracle::Verdict verdict = trial.verify(
          [&](const Operands& operands, CUstream_st* stream) { plan.run(operands, stream); },
          nullptr);
      return verdict.passed() ? ""
                              : fmt::format("at {}: {}", shape_of(small.item), verdict.failure);
    } catch (const Error& error) {
      if (error.status() != GEMM_UNSUPPORTED) throw;
    }
  }
  return "";
}

}  // namespace gemm::bench
