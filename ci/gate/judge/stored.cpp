// Tells a slower kernel from a slower card, a new cuBLAS or a disturbed run.
#include "judge/stored.hpp"

#include <algorithm>
#include <cmath>

#include "input/case_name.hpp"
#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/calibration.hpp"
#include "judge/card.hpp"
#include "judge/causes.hpp"

namespace gemm::gate {
namespace {

bool is_healthy(double card_slowdown) {
  return std::expm1(card_slowdown) <= calibration::most_card_slowdown;
}

bool lost_to_peer(const Finding& finding) {
  return finding.beside_cublas() &&
         direction(*finding.beside_cublas(), finding.allowed(Quantity::time)) == Direction::slower;
}

void compare_with_peers(const std::vector<Pair>& pairs, Method method, Quantity quantity) {
  std::vector<Reading*> having;
  std::vector<Observation> suite;
  for (const Pair& pair : pairs) {
    const Timing &before = (*pair.before)[quantity], &after = pair.after()[quantity];
    for (Reading& reading : pair.finding->readings) {
      if (reading.quantity != quantity || !peer_change(before, after)) continue;
      const double shorter_us = before.us.value * std::min(1.0, before.vs_cublas.value);
      having.push_back(&reading);
      suite.push_back(
          observe(before.vs_cublas, after.vs_cublas, noise_floor(method, quantity, shorter_us)));
      suite.back().change *= -1;
    }
  }
  const NoiseModel noise(suite, pairs.size(), method);
  for (std::size_t i = 0; i < suite.size(); ++i) having[i]->beside_peer = noise.change(suite[i]);
}

// Where taking the card's part out changed the verdict, says so.
void name_the_card(const Pair& pair, const Record& context) {
  Finding& finding = *pair.finding;
  const Reading& reading = *finding.judged();
  const Direction as_measured = direction(reading.measured, finding.allowed(reading.quantity));
  const double card = reading.card.expected;
  const double by_probes = -change_on(pair.before->probes, pair.after(), reading.quantity, context);
  const std::string reason =
      fmt::format("the card is {}: by {} here, as {} show", card > 0 ? "slower" : "faster",
                  format_size(card), by_probes / card >= 0.5 ? "its probes" : "cuBLAS's times");
  if (as_measured == Direction::slower && finding.passes()) {
    finding.conclude(is_healthy(card) ? Verdict::environment : Verdict::noisy, reason);
  } else if (as_measured != Direction::slower && finding.is_suspect() &&
             -card > reading.measured.error) {
    finding.explain({reason + ", which hides a slowdown"});
  }
}

// The card can also change for a few cases alone, and then takes their peers with them.
void weigh_peer(const Pair& pair) {
  Finding& finding = *pair.finding;
  const Reading& reading = *finding.judged();
  const Timing& before = (*pair.before)[reading.quantity];
  const std::optional<double> peer = peer_change(before, pair.after()[reading.quantity]);
  const bool is_slower =
      finding.is_suspect() && reading.net().estimate > finding.allowed(reading.quantity);
  if (!peer || (!is_slower && finding.verdict != Verdict::faster)) return;
  const double allowed = finding.allowed(reading.quantity);
  const double ratio = reading.measured.estimate - *peer;
  // A peer that meets other limits may have had no share in the card's gain.
  const double foreseen =
      has_like_peer(before) ? reading.card.expected : std::max(0.0, reading.card.expected);
  if ((*peer - foreseen) / reading.net().estimate < 0.5 || (is_slower ? ratio : -ratio) > allowed)
    return;
  const std::string reason =
      fmt::format("the card is {}: cuBLAS also {} {} here", *peer > 0 ? "slower" : "faster",
                  *peer > 0 ? "lost" : "gained", format_size(*peer));
  if (is_slower && (ratio > allowed / 2 || !is_healthy(*peer) || !has_like_peer(before))) {
    finding.conclude(Verdict::noisy, reason);
  } else {
    finding.conclude(
        reading.measured.estimate > allowed ? Verdict::environment : Verdict::unchanged, reason);
  }
}

// The ratio says nothing about the kernel now.
void weigh_new_cublas(const Pair& pair) {
  Finding& finding = *pair.finding;
  const std::optional<double> peer = peer_change(pair.before->time, pair.after().time);
  if (!peer) return;
  const std::optional<CaseName> name = parse_case_name(finding.name);
  if (name && name->is_cublas() && finding.is_suspect()) {
    finding.conclude(Verdict::environment, "this is the new cuBLAS itself, not a kernel");
  } else if (std::abs(*peer) > std::max(finding.threshold, finding.beside_cublas()->margin)) {
    finding.explain({fmt::format("the new cuBLAS is {} {} here, which moves vs_cublas",
                                 format_size(*peer), *peer > 0 ? "slower" : "faster")});
  }
}

// A short cuBLAS kernel can lose more on another card than any probe does. Its cases hold no kernel
// of the project, so within what cards differ by, they tell of the card.
void weigh_short_cublas(Finding& finding) {
  const std::optional<CaseName> name = parse_case_name(finding.name);
  if (name && name->is_cublas() && finding.is_suspect() && finding.judged_by == Quantity::train &&
      is_healthy(finding.judged()->measured.estimate)) {
    finding.conclude(Verdict::environment, "this is cuBLAS itself, on another card");
  }
}

// A lower clock slows cuBLAS too, so it does not excuse a kernel that lost beside it.
void weigh_machine_state(const Pair& pair, Method method) {
  Finding& finding = *pair.finding;
  const CardState& before = pair.before->card;
  const CardState& now = pair.after().card;
  const bool is_slower = finding.verdict == Verdict::slower;
  if (const std::string cause = disturbance(now, before.other_processes); !cause.empty()) {
    finding.conclude(Verdict::noisy, cause);
  } else if (is_slower && clock_fell(before, now) && !lost_to_peer(finding)) {
    finding.conclude(Verdict::noisy, "the GPU ran at a lower clock, which can explain this");
  } else if (is_slower && method == Method::plain && finding.judged_by == Quantity::tail) {
    finding.conclude(Verdict::noisy, "a busier host does that too; a paired run can tell");
  }
}

void weigh_drift(const Pair& pair) {
  Finding& finding = *pair.finding;
  const Reading& reading = finding.main_reading();
  const double stored = (*pair.before)[reading.quantity].drift();
  finding.drift = stored + reading.net().estimate;
  finding.has_drifted = stored > 0 && finding.drift > std::max(finding.allowed(reading.quantity),
                                                               reading.net().margin);
  if (!finding.has_drifted) return;
  finding.explain({fmt::format("it has drifted to {} over its best accepted time",
                               format_size(finding.drift))});
}

}  // namespace

void judge_against_baseline(const std::vector<Pair>& pairs, const Run& baseline,
                            const Run& results) {
  const Method method = method_between(baseline, results);
  const bool new_cublas = differ_in(baseline, results, "cublas_version");
  const CardModel card(baseline, results);
  take_readings(pairs, method);
  for (const Quantity quantity : {Quantity::time, Quantity::train})
    compare_with_peers(pairs, method, quantity);
  for (const Pair& pair : pairs) {
    Finding& finding = *pair.finding;
    for (Reading& reading : finding.readings) {
      reading.card = card.effect(*pair.before, pair.after(), reading);
    }
    judge_readings(finding);
    name_the_card(pair, results.context);
    (new_cublas ? weigh_new_cublas : weigh_peer)(pair);
    if (method == Method::other_card) weigh_short_cublas(finding);
    weigh_machine_state(pair, method);
    weigh_drift(pair);
    if (finding.verdict == Verdict::unchanged) continue;
    finding.explain(trait_changes(pair.before->traits, pair.after().traits));
    finding.explain(build_changes(pair.before->build, pair.after().build));
    finding.explain(card_changes(pair.before->card, pair.after().card));
  }
}

}  // namespace gemm::gate
