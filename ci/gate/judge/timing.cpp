// Observes what the decision table asks about.
#include "judge/timing.hpp"

#include <algorithm>
#include <cmath>

#include "input/case_name.hpp"
#include "input/context.hpp"

namespace gemm::gate {
namespace {

// Gives `take` the change of each finding that `observe` has an observation of.
template <class Observe, class Take>
void weigh_noise(const std::vector<Finding*>& findings, Method method, Observe observe, Take take) {
  std::vector<Finding*> having;
  std::vector<Observation> suite;
  for (Finding* finding : findings) {
    const Observation seen = observe(*finding);
    if (std::isnan(seen.change)) continue;
    having.push_back(finding);
    suite.push_back(seen);
  }
  const NoiseModel noise(suite, findings.size(), method);
  for (std::size_t i = 0; i < suite.size(); ++i) take(*having[i], noise.change(suite[i]));
}

// A graph that outlasts its time slice also times the other processes' work, which a single launch
// escapes. A small change can then look many times as large.
bool had_interrupted_graph(const Case& item) {
  constexpr double most_over_a_launch = 1.25;
  const double ours = item.graph.us.value / item.time.us.value;
  const double theirs = ours * item.time.against_ratio.value / item.graph.against_ratio.value;
  return item.card.other_processes > 0 && std::fmax(ours, theirs) > most_over_a_launch;
}

// The other side's figure; unknown if the two cannot be compared.
double earlier_us(const Finding& finding, Quantity quantity) {
  const Case* before = finding.before;
  const Timing& now = (*finding.measured)[quantity];
  // With fewer than three repetitions, one stalled launch would be a tail.
  if (quantity == Quantity::tail && (before ? now.us : now.against_ratio).freedom < 2)
    return unknown;
  if (!before && quantity == Quantity::graph && had_interrupted_graph(*finding.measured))
    return unknown;
  if (!before) return now.us.value / now.against_ratio.value;
  return comparable(*before, *finding.measured, quantity) ? (*before)[quantity].us.value : unknown;
}

void take_readings(const std::vector<Finding*>& findings, Method method, Quantity quantity) {
  const auto observe_figure = [&](const Finding& finding) -> Observation {
    const Timing& now = (*finding.measured)[quantity];
    const double before_us = earlier_us(finding, quantity);
    if (std::isnan(before_us)) return {unknown};
    const double floor = noise_floor(method, quantity, before_us);
    return finding.before ? observe((*finding.before)[quantity].us, now.us, floor)
                          : observe_ratio(now.against_ratio, floor);
  };
  weigh_noise(findings, method, observe_figure, [&](Finding& finding, Change change) {
    const double before_us = earlier_us(finding, quantity);
    // Stalls that lengthen the other side's tail can by chance do far more to ours.
    if (quantity == Quantity::tail)
      change.margin += 2 * std::max(0.0, std::log(before_us / finding.before_us));
    finding.readings.push_back(
        {quantity, before_us, (*finding.measured)[quantity].us.value, change});
  });
}

// Reports show it; no verdict depends on it.
void compare_ratios_to_cublas(const std::vector<Finding*>& findings, Method method) {
  const auto observe_ratio = [&](const Finding& finding) {
    const Estimate& before = finding.before->time.vs_cublas;
    const double shorter_us = finding.before_us * std::min(1.0, before.value);
    Observation seen = observe(before, finding.measured->time.vs_cublas,
                               noise_floor(method, Quantity::time, shorter_us));
    seen.change *= -1;
    return seen;
  };
  weigh_noise(findings, method, observe_ratio,
              [](Finding& finding, const Change& change) { finding.beside_cublas = change; });
}

// A case passes only if it does with the card's part and without, and fails only if it does both.
void observe_change(Finding& finding) {
  const auto both = [&](double threshold) {
    return std::pair(read(finding.readings, threshold, true),
                     read(finding.readings, threshold, false));
  };
  const auto [net, measured] = both(finding.threshold);
  const auto [far_net, far_measured] = both(std::max(finding.threshold, card_range));
  const Direction least = finding.has_longer_graph() ? Direction::unclear : Direction::faster;
  finding.judged_by = std::max(net, measured).by;
  finding.situation.change = std::max({net.direction, measured.direction, least});
  finding.situation.past_cards = std::max(std::min(far_net, far_measured).direction, least);
  // A card that loses more than healthy ones do, as under a low power limit, slows some kernels far
  // more than others.
  if (finding.judged()->card.expected > std::log1p(card_range))
    finding.situation.past_cards = std::min(finding.situation.past_cards, Direction::unclear);
}

// The GPU does not wait for the host while it is timed, so no other figure shows this.
bool has_slower_launcher(const HostTimes& host) {
  constexpr double most_ratio = 1.25;
  // A few repetitions can all be slow by chance.
  const double most_us = host.rows >= 5 ? 10 : 250;
  return host.least_us >
         std::max(host.most_against_us * most_ratio, host.most_against_us + most_us);
}

void observe_machine(Finding& finding, Method method, bool unlike_hosts) {
  const Case &before = *finding.before, &now = *finding.measured;
  const std::optional<CaseName> name = parse_case_name(now.name);
  const double fall = std::log(before.card.sm_clock_mhz / now.card.sm_clock_mhz);
  const double excess = finding.judged()->measured.estimate - finding.allowed(finding.judged_by);
  Situation& s = finding.situation;
  s.against = Against::same_machine;
  if (method == Method::plain && unlike_hosts) s.against = Against::other_host;
  if (method != Method::plain && !before.origin.is_on_card_of(now.origin))
    s.against = Against::other_card;
  s.is_cublas = name && name->is_cublas();
  s.disturbed = !now.card.disturbance(before.card.other_processes).empty();
  s.clock_explains = fall > std::max(CardState::clock_wander, excess);
  s.only_host_tail = method == Method::plain && finding.judged_by == Quantity::tail;
}

}  // namespace

void judge_times(const std::vector<Finding*>& findings, const Run* baseline, const Run& results) {
  const Method paired = results.context.find("against_process") ? Method::turns : Method::paired;
  const Method method =
      timed_on_gpu(results) ? (baseline ? Method::stored : paired) : Method::plain;
  for (const Quantity quantity : {Quantity::graph, Quantity::time, Quantity::tail})
    take_readings(findings, method, quantity);
  if (baseline) {
    compare_ratios_to_cublas(findings, method);
    const Cards cards(*baseline, results);
    for (Finding* finding : findings) {
      for (Reading& reading : finding->readings)
        reading.card = cards.effect(*finding->before, *finding->measured);
    }
  }
  const bool unlike_hosts = baseline && on_unlike_hosts(*baseline, results);
  for (Finding* finding : findings) {
    const Case& now = *finding->measured;
    finding->situation.launches = launches_between(
        baseline ? finding->before->launch_hash : now.against_launch_hash, now.launch_hash);
    observe_change(*finding);
    if (!baseline) finding->situation.slower_launcher = has_slower_launcher(now.host);
    if (baseline) observe_machine(*finding, method, unlike_hosts);
    if (baseline) finding->take_drift(*finding->before, may_be_codes_doing(*finding->before, now));
    finding->conclude(decide(finding->situation));
  }
}

}  // namespace gemm::gate
