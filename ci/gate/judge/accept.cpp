// Turns runs into a baseline. A case that has not changed keeps its old line, which keeps diffs
// small and stops chance from walking the baseline upwards.
#include "judge/accept.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "input/context.hpp"
#include "io/error.hpp"
#include "io/text.hpp"
#include "judge/card.hpp"
#include "judge/causes.hpp"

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

// A case in one run, and that run's card beside the first run's.
struct Measurement {
  const Case* item;
  const CardModel* card;
};

// Each run's figure as it would be on the typical card. None unless all runs have it.
Timing combine(const std::vector<Measurement>& measurements, const Case& joint, Quantity quantity,
               const Record& context) {
  std::vector<double> beyond_probes;
  for (const auto& [item, card] : measurements) {
    if (!comparable(*item, joint, quantity)) return {};
    beyond_probes.push_back(card->beyond_probes(*measurements[0].item, *item, quantity));
  }
  const double typical = median(beyond_probes);
  std::vector<Estimate> times;
  std::vector<Estimate> ratios;
  for (std::size_t i = 0; i < measurements.size(); ++i) {
    const Case& item = *measurements[i].item;
    times.push_back(item[quantity].us);
    times.back().value *=
        std::exp(change_on(joint.probes, item, quantity, context) + typical - beyond_probes[i]);
    ratios.push_back(item[quantity].vs_cublas);
  }
  return {from_runs(times), from_runs(ratios), {}};
}

Case combine(const std::vector<Measurement>& measurements, const Record& context) {
  Case joint = *measurements.back().item;
  std::vector<Probes> probes;
  std::vector<double> clocks;
  for (const auto& [item, card] : measurements) {
    probes.push_back(item->probes);
    joint.build = joint.build.common_with(item->build);
    if (item->card.sm_clock_mhz > 0) clocks.push_back(item->card.sm_clock_mhz);
    if (!disturbance(item->card).empty()) joint.card = item->card;
  }
  joint.probes = typical_probes(probes);
  joint.card.sm_clock_mhz = median(clocks);
  for (const Quantity quantity : all_quantities) {
    joint[quantity] = combine(measurements, joint, quantity, context);
  }
  return joint;
}

Run combine(const std::vector<Run>& runs) {
  Run joint;
  joint.path = runs.front().path;
  joint.is_baseline = true;
  joint.context = joint_context(runs);
  std::deque<CardModel> cards;
  std::map<std::string_view, std::vector<Measurement>> by_name;
  for (const Run& run : runs) {
    const CardModel& card = cards.emplace_back(runs.front(), run);
    for (const Case& item : run.cases) {
      if (item.measured()) by_name[item.name].push_back({&item, &card});
    }
  }
  if (by_name.empty()) refuse("{}: every case was skipped; there is nothing to store", joint.path);
  for (const auto& [name, measurements] : by_name) {
    joint.cases.push_back(combine(measurements, joint.context));
  }
  return joint;
}

// A baseline is for any card of the model.
Method method_of(const Run& run) { return timed_on_gpu(run) ? Method::other_card : Method::plain; }

// That of the quantity which will judge the case.
Observation own_noise(const Case& item, Method method) {
  const Quantity quantity = item.train.us.known() ? Quantity::train : Quantity::time;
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
    if (const std::string cause = disturbance(item.card); !cause.empty()) {
      faults.push_back(item.name + ": " + cause);
    } else if (!is_steady(change, allowance(policy.threshold(item.name), Quantity::time))) {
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

// Decides between a case's old line and its fresh one.
class Updater {
 public:
  Updater(const Run& old, const Run& fresh) : card_(old, fresh), method_(method_of(fresh)) {}

  bool is_still_true(const Case& old, const Case& fresh, double threshold) const {
    const auto holds = [&](Quantity quantity) {
      return still_holds(old, fresh, quantity, threshold);
    };
    // The code's hash is left out: it changes with any kernel of the pack.
    return std::all_of(all_quantities.begin(), all_quantities.end(), holds) &&
           old.traits == fresh.traits && old.build.compiler() == fresh.build.compiler() &&
           old.build.flags() == fresh.build.flags() &&
           (!fresh.probes.known() || fresh.probes.comparable_with(old.probes)) &&
           old.card.other_processes == fresh.card.other_processes;
  }

  void carry_best(const Case& old, Case& fresh) const {
    double drift = 0;  // A train that is new starts from that of the time.
    for (const Quantity quantity : {Quantity::time, Quantity::train}) {
      Timing& now = fresh[quantity];
      if (comparable(old, fresh, quantity)) {
        const CardEffect card = card_.effect(old, fresh, quantity);
        const double net = std::log(now.us.value / old[quantity].us.value) - card.expected;
        drift = old[quantity].drift() + (std::abs(net) > card.doubt ? net : 0);
      }
      if (drift > 0) now.best_us = now.us.value / std::exp(drift);
    }
  }

 private:
  bool still_holds(const Case& old, const Case& fresh, Quantity quantity, double threshold) const {
    const Timing& then = old[quantity];
    const Timing& now = fresh[quantity];
    if (!comparable(old, fresh, quantity)) return !now.us.known();
    const double floor = noise_floor(method_, quantity, then.us.value);
    const Observation seen = observe(then.us, now.us, floor);
    const double error = std::max(seen.error, seen.floor);
    const double tolerance =
        std::max(std::min(allowance(threshold, quantity) / 2, 2 * error), 1e-5);
    const double net = seen.change - card_.effect(old, fresh, quantity).expected;
    const bool same_ratio =
        then.vs_cublas.known() == now.vs_cublas.known() &&
        !(std::abs(std::log(now.vs_cublas.value / then.vs_cublas.value)) > tolerance);
    return std::max(std::abs(seen.change), std::abs(net)) <= tolerance && same_ratio &&
           then.us.runs >= now.us.runs && then.us.spread <= 2 * std::max(now.us.spread, seen.floor);
  }

  CardModel card_;
  Method method_;
};

}  // namespace

Acceptance accept(const std::optional<Run>& old, const std::vector<Run>& runs,
                  const AcceptOptions& options) {
  refuse_wrong(runs);
  Acceptance result{combine(runs), {}, {}, {}, {}};
  Run& fresh = result.baseline;
  if (old) check_replaceable(*old, fresh, options.subset);
  if (!options.allow_noisy) refuse_noisy(fresh, options.policy);

  const Run none;
  const Run& previous = old ? *old : none;
  const CaseIndex stored(previous);
  const Updater updater(previous, fresh);
  for (Case& item : fresh.cases) {
    const Case* before = stored.find(item.name);
    if (!before) {
      result.added.push_back(item.name);
      continue;
    }
    const double threshold = options.policy.threshold(item.name);
    if (updater.is_still_true(*before, item, threshold)) {
      item = *before;
      ++result.kept;
    } else {
      result.updated.push_back(item.name + " " +
                               format_change(item.time.us.value / before->time.us.value - 1));
      updater.carry_best(*before, item);
    }
    if (options.reset_best) item.time.best_us = item.train.best_us = unknown;
    const double drift = std::expm1((item.train.us.known() ? item.train : item.time).drift());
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
  if (result.kept > 0) add_cards(result.baseline, previous);
  return result;
}

}  // namespace gemm::gate
