#include "subject/first_checks.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "oracle/bound.hpp"

namespace gemm::subject {
namespace {

using oracle::Change;
using oracle::Distribution;
using oracle::Side;
using oracle::Start;
using oracle::Step;
using oracle::Verdict;

/// Adds a launch's verdict to those before it. False once there has been a failure.
bool add(Verdict& all, const Verdict& one, const char* when) {
  all.max_error = std::max(all.max_error, one.max_error);
  if (!one.passed()) all = {one.outcome, when + one.failure};
  return all.passed();
}

using Steps = std::vector<std::pair<const char*, Step>>;

Steps operation_steps(oracle::Trial& trial) {
  return {{"", trial.fresh_step(0, 0)},
          {"on other inputs at the same addresses: ", trial.fresh_step(0, 1)},
          {"at other addresses: ", trial.fresh_step(trial.grow(2) - 1, 2)}};
}

Steps product_steps(oracle::Trial& trial) {
  const Problem& p = trial.spec().problem;
  const Side a = p.column_major ? Side::right : Side::left;
  const size_t last_set = trial.grow(2) - 1;
  Steps steps = {{"", {Change::both_inputs}}};
  const auto alone = [&](const char* when, Change change, Side side) {
    steps.emplace_back(when, Step{change, side, Start::last_result});
  };
  alone("with one element of A changed, and C left as it was: ", Change::one_element, a);
  alone("with one element of B changed, and C left as it was: ", Change::one_element, other(a));
  if (p.format_a().has_own_scales()) alone("with only A's scales changed: ", Change::scales, a);
  if (p.format_b().has_own_scales())
    alone("with only B's scales changed: ", Change::scales, other(a));
  if (facts_of(p.epilogue).has_bias) alone("with only the bias changed: ", Change::bias, a);
  steps.insert(steps.end(),
               {{"on new values, and zeros in C: ", {Change::both_inputs, a, Start::zeros}},
                {"at other addresses: ", {Change::both_inputs, a, Start::random, last_set}}});
  return steps;
}

}  // namespace

Verdict check_reuse(oracle::Trial& trial, const oracle::Launchable& kernel, CUstream_st* stream) {
  Verdict all;
  for (const auto& [when, step] :
       trial.spec().operation != nullptr ? operation_steps(trial) : product_steps(trial)) {
    if (!add(all, trial.verify(kernel, stream, step), when)) return all;
  }
  if (kernel.declared.scalars != Scalars::any || trial.spec().alpha == 0) return all;
  try {
    const Step scaled{Change::both_inputs, Side::left, Start::random, 0, {{-1.5F, 0.5F}}};
    add(all, trial.verify(kernel, stream, scaled), "with alpha = -1.5 and beta = 0.5: ");
  } catch (const Error& error) {
    if (error.status() != GEMM_UNSUPPORTED) throw;
  }
  return all;
}

Verdict check_other_groups(oracle::Trial& trial, const oracle::Launchable& kernel,
                           CUstream_st* stream) {
  const auto with = [&](Routing routing) {
    Step step{Change::groups};
    step.routing = routing;
    return trial.verify(kernel, stream, step);
  };
  Verdict all;
  if (add(all, with(Routing::gaps), "with other groups at the same address, some of them empty: "))
    add(all, with(Routing::single), "with only the groups changed, so that one has every row: ");
  return all;
}

Verdict check_other_values(oracle::Trial& trial, const oracle::Launchable& kernel,
                           CUstream_st* stream) {
  constexpr int64_t usual_tile = 128;
  const oracle::TrialSpec spec = trial.spec();
  const Problem& p = spec.problem;
  Verdict all;
  if (spec.operation != nullptr) return all;
  const auto check = [&](Distribution values) {
    if (!all.passed()) return;
    Step step;
    // Only with whole scalars is the result exact.
    if (spec.alpha != std::trunc(spec.alpha) || spec.beta != std::trunc(spec.beta)) {
      step.scalars = {1, spec.beta != 0 ? 1 : 0};
    }
    if (values == Distribution::nan_in_c) step.scalars = {1, 1};
    trial.restart(values);
    add(all, trial.verify(kernel, stream, step), "");
  };
  if (p.groups > 1) all = check_other_groups(trial, kernel, stream);
  if (oracle::bound_is_loose(spec)) check(Distribution::integers);
  if ((p.m | p.n | p.k) % usual_tile != 0) check(Distribution::nan_lines);
  if (oracle::could_hide_fast_accumulation(p) || oracle::could_hide_floating_sums(p))
    check(Distribution::positive);
  if (oracle::takes_full_range(p)) check(Distribution::full_range);
  check(Distribution::sparse);
  try {
    if (!p.has_d() && spec.alpha != 0 && kernel.declared.takes(1, 1)) check(Distribution::nan_in_c);
  } catch (const Error& error) {
    if (error.status() != GEMM_UNSUPPORTED) throw;
  }
  if (all.outcome != oracle::Outcome::crashed) trial.restart(spec.distribution);
  return all;
}

}  // namespace gemm::subject
