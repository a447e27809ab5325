// Turns runs into a baseline. A case that has not changed keeps its old line, which keeps diffs
// small and stops chance from walking the baseline upwards.
#include "store/accept.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "input/context.hpp"
#include "io/error.hpp"
#include "io/text.hpp"
#include "judge/reading.hpp"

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

using Measurements = std::vector<const Case*>;

// Cards differ by more than runs do, so a line holds one card's times: that with the most runs.
Measurements of_one_card(const Measurements& all) {
  std::map<std::string_view, Measurements> by_card;
  const Measurements* most = nullptr;
  for (const Case* item : all) {
    Measurements& own = by_card[item->origin.gpu_id];
    own.push_back(item);
    if (!most || own.size() > most->size()) most = &own;
  }
  return *most;
}

// None unless all runs have it.
Timing combine(const Measurements& measurements, Quantity quantity) {
  std::vector<Estimate> times;
  std::vector<Estimate> ratios;
  for (const Case* item : measurements) {
    if (!comparable(*item, *measurements.back(), quantity)) return {};
    times.push_back((*item)[quantity].us);
    ratios.push_back((*item)[quantity].vs_cublas);
  }
  return {from_runs(times), from_runs(ratios), {}};
}

Case combine(const Measurements& measurements) {
  Case joint = *measurements.back();
  std::vector<double> clocks;
  for (const Case* item : measurements) {
    joint.build = joint.build.common_with(item->build);
    if (item->launch_hash != joint.launch_hash) joint.launch_hash.clear();
    if (item->card.sm_clock_mhz > 0) clocks.push_back(item->card.sm_clock_mhz);
    if (!item->card.disturbance().empty()) joint.card = item->card;
  }
  joint.card.sm_clock_mhz = median(clocks);
  for (const Quantity quantity : all_quantities) joint[quantity] = combine(measurements, quantity);
  return joint;
}

Acceptance combine(const std::vector<Run>& runs) {
  Acceptance result;
  Run& joint = result.baseline;
  joint.path = runs.front().path;
  joint.is_baseline = true;
  joint.context = joint_context(runs);
  std::map<std::string_view, Measurements> by_name;
  for (const Run& run : runs) {
    for (const Case& item : run.cases) {
      if (item.measured()) by_name[item.name].push_back(&item);
    }
  }
  if (by_name.empty()) refuse("{}: every case was skipped; there is nothing to store", joint.path);
  for (const auto& [name, all] : by_name) {
    const Measurements used = of_one_card(all);
    if (used.size() < all.size()) ++result.of_several_cards;
    joint.cases.push_back(combine(used));
  }
  return result;
}

Method method_of(const Run& run) { return timed_on_gpu(run) ? Method::stored : Method::plain; }

// That of the quantity which will judge the case.
Observation own_noise(const Case& item, Method method) {
  const Quantity quantity = item.graph.us.known() ? Quantity::graph : Quantity::time;
  const Estimate& figure = item[quantity].us;
  return observe(figure, figure, noise_floor(method, quantity, figure.value));
}

void refuse_noisy(const Run& fresh, const Policy& policy) {
  const Method method = method_of(fresh);
  std::vector<Observation> suite;
  suite.reserve(fresh.cases.size());
  for (const Case& item : fresh.cases) suite.push_back(own_noise(item, method));
  const NoiseModel noise(suite, suite.size(), method);
  std::vector<std::string> faults;
  for (const Case& item : fresh.cases) {
    const Change change = noise.change(own_noise(item, method));
    const double allowed = allowance(policy.threshold(item.name), Quantity::time);
    if (const std::string cause = item.card.disturbance(); !cause.empty()) {
      faults.push_back(item.name + ": " + cause);
    } else if (2 * change.error > std::max(allowed, change.quiet_margin)) {
      faults.push_back(item.name + ": its noise would hide a slowdown of " +
                       format_size(change.margin));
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

bool still_holds(const Case& old, const Case& fresh, Quantity quantity, Method method,
                 double threshold) {
  const Timing& then = old[quantity];
  const Timing& now = fresh[quantity];
  if (!comparable(old, fresh, quantity)) return !now.us.known();
  const Observation seen = observe(then.us, now.us, noise_floor(method, quantity, then.us.value));
  const double error = std::max(seen.error, seen.floor);
  const double tolerance = std::max(std::min(allowance(threshold, quantity) / 2, 2 * error), 1e-5);
  const bool same_ratio =
      then.vs_cublas.known() == now.vs_cublas.known() &&
      !(std::abs(std::log(now.vs_cublas.value / then.vs_cublas.value)) > tolerance);
  return std::abs(seen.change) <= tolerance && same_ratio && then.us.runs >= now.us.runs &&
         then.us.spread <= 2 * std::max(now.us.spread, seen.floor);
}

bool is_still_true(const Case& old, const Case& fresh, Method method, double threshold) {
  const auto holds = [&](Quantity quantity) {
    return still_holds(old, fresh, quantity, method, threshold);
  };
  // The pack's hash is left out: it changes with any of its kernels.
  return std::all_of(all_quantities.begin(), all_quantities.end(), holds) &&
         old.launch_hash == fresh.launch_hash && old.origin.gpu_id == fresh.origin.gpu_id &&
         old.traits == fresh.traits && old.build.compiler() == fresh.build.compiler() &&
         old.build.flags() == fresh.build.flags() &&
         old.card.other_processes == fresh.card.other_processes;
}

void carry_best(const Case& old, Case& fresh, const CardEffect& card) {
  const bool is_codes = may_be_codes_doing(old, fresh);
  double drift = 0;  // A graph time that is new starts from that of the time.
  for (const Quantity quantity : {Quantity::time, Quantity::graph}) {
    Timing& now = fresh[quantity];
    if (comparable(old, fresh, quantity)) {
      const double net = std::log(now.us.value / old[quantity].us.value) - card.expected;
      drift = old[quantity].drift() + (is_codes && std::abs(net) > card.uncertainty ? net : 0);
    }
    if (drift > 0) now.best_us = now.us.value / std::exp(drift);
  }
}

}  // namespace

Acceptance accept(const std::optional<Run>& old, const std::vector<Run>& runs,
                  const AcceptOptions& options) {
  refuse_wrong(runs);
  Acceptance result = combine(runs);
  Run& fresh = result.baseline;
  if (old) check_replaceable(*old, fresh, options.subset);
  if (!options.allow_noisy) refuse_noisy(fresh, options.policy);

  const Run none;
  const Run& previous = old ? *old : none;
  const CaseIndex stored(previous);
  const Cards cards(previous, fresh);
  for (Case& item : fresh.cases) {
    const Case* before = stored.find(item.name);
    if (!before) {
      result.added.push_back(item.name);
      continue;
    }
    const double threshold = options.policy.threshold(item.name);
    if (is_still_true(*before, item, method_of(fresh), threshold)) {
      // It is true of the later commit too, which is the likelier to be at hand.
      const Origin origin = item.origin;
      item = *before;
      item.origin = origin;
      ++result.kept;
    } else {
      result.updated.push_back(item.name + " " +
                               format_change(item.time.us.value / before->time.us.value - 1));
      carry_best(*before, item, cards.effect(*before, item));
    }
    if (options.reset_best) item.time.best_us = item.graph.best_us = unknown;
    const double drift = std::expm1((item.graph.us.known() ? item.graph : item.time).drift());
    if (drift > threshold) result.drifted.push_back(item.name + " " + format_change(drift));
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
  list_cards(result.baseline);
  return result;
}

}  // namespace gemm::gate
