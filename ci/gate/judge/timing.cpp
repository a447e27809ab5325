// Reads a case's time, train and tail, and says which of them decides.
#include "judge/timing.hpp"

#include <algorithm>
#include <cmath>

#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/causes.hpp"

namespace gemm::gate {
namespace {

// With fewer, one stalled launch would be a tail.
constexpr int least_tail_repetitions = 3;

// The other side's figure; unknown if the two cannot be compared.
double earlier_us(const Pair& pair, Quantity quantity) {
  const Timing& now = pair.after()[quantity];
  const int repetitions = (pair.before ? now.us : now.against_ratio).freedom + 1;
  if (!now.us.known() || (quantity == Quantity::tail && repetitions < least_tail_repetitions)) {
    return unknown;
  }
  if (!pair.before) return now.us.value / now.against_ratio.value;
  return comparable(*pair.before, pair.after(), quantity) ? (*pair.before)[quantity].us.value
                                                          : unknown;
}

Observation observe_pair(const Pair& pair, Quantity quantity, Method method) {
  const Timing& now = pair.after()[quantity];
  const double floor = noise_floor(method, quantity, earlier_us(pair, quantity));
  return pair.before ? observe((*pair.before)[quantity].us, now.us, floor)
                     : observe_ratio(now.against_ratio, floor);
}

std::string describe(const Reading& reading) {
  const bool is_tail = reading.quantity == Quantity::tail;
  return fmt::format("{} went from {} to {}",
                     is_tail ? "the tail, its slowest tenth of launches," : "a single launch",
                     format_time(reading.before_us), format_time(reading.after_us));
}

std::string why_unclear(const Finding& finding) {
  const Reading& reading = *finding.judged();
  if (reading.card.doubt > reading.measured.margin) {
    return fmt::format("the card alone may move it by {}; a paired run can tell",
                       format_size(reading.card.doubt));
  }
  return fmt::format("its noise of {} is too much for a threshold of {:g}%",
                     format_size(reading.net().margin), finding.threshold * 100);
}

}  // namespace

void take_readings(const std::vector<Pair>& pairs, Method method) {
  for (const Quantity quantity : all_quantities) {
    std::vector<const Pair*> having;
    std::vector<Observation> suite;
    for (const Pair& pair : pairs) {
      if (std::isnan(earlier_us(pair, quantity))) continue;
      having.push_back(&pair);
      suite.push_back(observe_pair(pair, quantity, method));
    }
    const NoiseModel noise(suite, pairs.size(), method);
    for (std::size_t i = 0; i < suite.size(); ++i) {
      const Pair& pair = *having[i];
      Reading reading{quantity,
                      earlier_us(pair, quantity),
                      pair.after()[quantity].us.value,
                      noise.change(suite[i]),
                      {}};
      // Stalls that lengthen the other side's tail can by chance do far more to ours.
      if (quantity == Quantity::tail) {
        reading.measured.margin +=
            2 * std::max(0.0, std::log(reading.before_us / pair.finding->before_us));
      }
      pair.finding->readings.push_back(reading);
    }
  }
}

void judge_readings(Finding& finding) {
  finding.judged_by = finding.main_reading().quantity;
  const Direction found = direction(finding.judged()->net(), finding.allowed(finding.judged_by));
  if (found == Direction::slower) finding.verdict = Verdict::slower;
  if (found == Direction::faster) finding.verdict = Verdict::faster;
  if (found == Direction::unclear) finding.verdict = Verdict::noisy;

  for (const Reading& other : finding.readings) {
    const Direction opinion = second_opinion(other.net(), finding.allowed(other.quantity));
    const Verdict verdict = opinion == Direction::slower ? Verdict::slower : Verdict::noisy;
    if (opinion == Direction::unchanged || verdict >= finding.verdict) continue;
    finding.judged_by = other.quantity;
    finding.conclude(verdict, describe(other));
  }
  const Reading* tail = finding.reading(Quantity::tail);
  if (tail && finding.passes() &&
      tail->net().estimate > std::max(std::log(2), finding.allowed(Quantity::tail))) {
    finding.explain(
        {describe(*tail) + ", but stalls can explain that; a quieter machine can tell"});
  }
  // Frequent slow launches also lift the time, and are still the cause.
  if (tail && finding.verdict == Verdict::slower && finding.judged_by != Quantity::tail &&
      tail->net().estimate >
          2 * finding.judged()->net().estimate + finding.allowed(Quantity::tail)) {
    finding.explain({describe(*tail)});
  }
  if (finding.verdict == Verdict::noisy) finding.reasons.push_back(why_unclear(finding));
}

// Both builds meet the same card in the same state, so that state excuses nothing.
void judge_against_build(const std::vector<Pair>& pairs, const Run& results) {
  take_readings(pairs, timed_on_gpu(results) ? Method::paired : Method::plain);
  for (const Pair& pair : pairs) {
    Finding& finding = *pair.finding;
    const Case& item = pair.after();
    judge_readings(finding);
    if (finding.verdict == Verdict::unchanged) continue;
    finding.explain(trait_changes(item.against_traits, item.traits));
    finding.explain(build_changes(item.against_build, item.build));
    if (const std::string cause = disturbance(item.card); !cause.empty()) finding.explain({cause});
  }
}

}  // namespace gemm::gate
