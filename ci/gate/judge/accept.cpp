// Turns runs into a baseline. A case that has not changed keeps its old line, which keeps diffs
// small and stops chance from walking the baseline upwards.
#include "judge/accept.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "input/context.hpp"
#include "io/error.hpp"
#include "io/text.hpp"
#include "judge/causes.hpp"
#include "judge/noise.hpp"

namespace gemm::gate {
namespace {

void refuse_wrong(const std::vector<Run>& runs) {
  std::vector<std::string> faults;
  for (const Run& run : runs) {
    for (const Case& item : run.cases) {
      if (item.wrong()) faults.push_back(run.path + ": " + item.name + ": " + item.message);
    }
  }
  if (!faults.empty()) refuse("wrong results cannot be a baseline:{}", listing(faults));
}

Case combine(const std::vector<const Case*>& measurements) {
  Case joint = *measurements.back();
  std::vector<Estimate> times;
  std::vector<Estimate> ratios;
  std::vector<double> clocks;
  for (const Case* item : measurements) {
    times.push_back(item->time_us);
    ratios.push_back(item->vs_cublas);
    if (item->card.sm_clock_mhz > 0) clocks.push_back(item->card.sm_clock_mhz);
    if (!disturbance(item->card).empty()) joint.card = item->card;
  }
  joint.time_us = from_runs(times);
  joint.vs_cublas = from_runs(ratios);
  joint.card.sm_clock_mhz = median(clocks);
  return joint;
}

Run combine(const std::vector<Run>& runs) {
  Run joint;
  joint.path = runs.front().path;
  joint.is_baseline = true;
  joint.context = joint_context(runs);
  std::map<std::string_view, std::vector<const Case*>> by_name;
  for (const Run& run : runs) {
    for (const Case& item : run.cases) {
      if (item.measured()) by_name[item.name].push_back(&item);
    }
  }
  if (by_name.empty()) refuse("{}: every case was skipped; there is nothing to store", joint.path);
  for (const auto& [name, measurements] : by_name) joint.cases.push_back(combine(measurements));
  return joint;
}

Method method_of(const Run& run) { return timed_on_gpu(run) ? Method::any_card : Method::plain; }

Observation observe_times(const Case& before, const Case& after, const Run& run) {
  return observe(before.time_us, after.time_us, before.time_us.value, method_of(run));
}

NoiseModel noise_of(const Run& run) {
  std::vector<Observation> suite;
  suite.reserve(run.cases.size());
  for (const Case& item : run.cases) suite.push_back(observe_times(item, item, run));
  return {suite, method_of(run)};
}

void refuse_noisy(const Run& fresh, const NoiseModel& noise, const Policy& policy) {
  std::vector<std::string> faults;
  for (const Case& item : fresh.cases) {
    const Change change = noise.change(observe_times(item, item, fresh));
    if (const std::string cause = disturbance(item.card); !cause.empty()) {
      faults.push_back(item.name + ": " + cause);
    } else if (!is_steady(change, policy.threshold(item.name))) {
      faults.push_back(fmt::format("{}: its noise would hide a slowdown of {:.1f}%", item.name,
                                   std::expm1(change.margin) * 100));
    }
  }
  if (faults.empty()) return;
  refuse(
      "too noisy for a baseline:{}\nMeasure again on a quiet machine, give these cases a wider "
      "threshold with --policy, or add --allow-noisy.",
      listing(faults));
}

void check_replaceable(const Run& old, const Run& fresh, bool subset) {
  if (!old.is_baseline) {
    refuse("{}: is a result file and stays as it is; name the baseline first, then the results",
           old.path);
  }
  require_comparable(old, fresh, "Accept into another file, or delete the old baseline first.");
  if (subset && differ_in(old, fresh, "cublas_version")) {
    refuse("{}: its ratios are to cuBLAS {}, and the new ones to {}; accept the whole suite",
           old.path, old.context.text("cublas_version"), fresh.context.text("cublas_version"));
  }
}

bool is_still_true(const Case& old, const Case& fresh, const Change& change, double threshold) {
  const double tolerance = std::max(std::min(threshold / 2, 2 * change.error), 1e-5);
  const bool same_ratio =
      old.vs_cublas.known() == fresh.vs_cublas.known() &&
      !(std::abs(std::log(fresh.vs_cublas.value / old.vs_cublas.value)) > tolerance);
  const bool as_well_measured = old.time_us.runs >= fresh.time_us.runs &&
                                old.time_us.spread <= 2 * std::max(change.error, 1e-5) &&
                                old.card.other_processes == fresh.card.other_processes;
  return std::abs(change.estimate) <= tolerance && same_ratio && as_well_measured &&
         old.traits == fresh.traits;
}

}  // namespace

Acceptance accept(const std::optional<Run>& old, const std::vector<Run>& runs,
                  const AcceptOptions& options) {
  refuse_wrong(runs);
  const Run fresh = combine(runs);
  const NoiseModel noise = noise_of(fresh);
  if (old) check_replaceable(*old, fresh, options.subset);
  if (!options.allow_noisy) refuse_noisy(fresh, noise, options.policy);

  Acceptance result{fresh, {}, {}, {}};
  const Run none;
  const Run& previous = old ? *old : none;
  const CaseIndex stored(previous);
  for (Case& item : result.baseline.cases) {
    const Case* before = stored.find(item.name);
    if (!before) {
      result.added.push_back(item.name);
      continue;
    }
    const Change change = noise.change(observe_times(*before, item, fresh));
    if (is_still_true(*before, item, change, options.policy.threshold(item.name))) {
      item = *before;
      ++result.kept;
    } else {
      result.updated.push_back(item.name + " " + format_change(std::expm1(change.estimate)));
    }
  }
  const CaseIndex present(fresh);
  for (const Case& item : previous.cases) {
    if (present.find(item.name)) continue;
    if (options.subset) {
      result.baseline.cases.push_back(item);
      ++result.kept;
    } else {
      result.removed.push_back(item.name);
    }
  }
  if (result.kept > 0) add_cards(result.baseline, previous);
  return result;
}

}  // namespace gemm::gate
