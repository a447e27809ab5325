// Reads a case's time together with its ratio to cuBLAS and the card's state, to tell a slower
// kernel from a slower card, a new cuBLAS or a disturbed run.
#include "judge/timing.hpp"

#include <algorithm>
#include <cmath>

#include "input/case_name.hpp"
#include "input/context.hpp"
#include "io/text.hpp"
#include "judge/causes.hpp"

namespace gemm::gate {
namespace {

// Healthy cards of one model differ by less; past it, the baseline says little about this one.
constexpr double most_card_slowdown = 0.10;

// Cards of one model differ by up to 4% in some limits, such as tensor-core power, and not at all
// in others. Only a peer of about a kernel's own speed can be trusted to meet the same limit.
constexpr double most_peer_speed_factor = 1.5;

std::string percent(double log_change) {
  return fmt::format("{:.1f}%", std::abs(std::expm1(log_change)) * 100);
}

void conclude(Finding& finding, Verdict verdict, std::string reason) {
  finding.verdict = verdict;
  finding.reasons.push_back(std::move(reason));
}

void judge_time(Finding& finding, const Change& change) {
  finding.time = change;
  const Direction found = direction(change, finding.threshold);
  if (found == Direction::slower) finding.verdict = Verdict::slower;
  if (found == Direction::faster) finding.verdict = Verdict::faster;
  if (found != Direction::unclear) return;
  conclude(finding, Verdict::noisy,
           fmt::format("its noise of {} is too much for a threshold of {:g}%",
                       percent(change.margin), finding.threshold * 100));
}

void explain(Finding& finding, const std::vector<std::string>& facts) {
  finding.reasons.insert(finding.reasons.end(), facts.begin(), facts.end());
}

Method method_of(const Run& baseline, const Run& results) {
  if (!timed_on_gpu(results)) return Method::plain;
  return on_one_card(baseline, results) ? Method::same_card : Method::any_card;
}

class BaselineJudge {
 public:
  BaselineJudge(const std::vector<Pair>& pairs, const Run& baseline, const Run& results)
      : method_(method_of(baseline, results)),
        new_cublas_(differ_in(baseline, results, "cublas_version")),
        noise_(observe_times(pairs), method_),
        card_gain_(find_card_gain(pairs)) {}

  void judge(const Pair& pair) const {
    Finding& finding = *pair.finding;
    judge_time(finding, noise_.change(observe_time(pair)));
    if (has_peer(pair)) {
      finding.beside_cublas = noise_.change(observe_beside_peer(pair));
      if (new_cublas_) {
        weigh_new_cublas(finding);
      } else {
        weigh_peer(pair);
      }
    }
    weigh_card_state(pair);
    if (finding.verdict == Verdict::unchanged) return;
    explain(finding, trait_changes(pair.before->traits, pair.after().traits));
    explain(finding, card_changes(pair.before->card, pair.after().card));
  }

 private:
  static bool has_peer(const Pair& pair) {
    return pair.before->vs_cublas.known() && pair.after().vs_cublas.known();
  }

  Method method_for(const Pair& pair) const {
    const bool is_alike = has_peer(pair) && std::abs(std::log(pair.before->vs_cublas.value)) <=
                                                std::log(most_peer_speed_factor);
    return method_ == Method::any_card && !is_alike ? Method::unlike_peer : method_;
  }

  Observation observe_time(const Pair& pair) const {
    const Estimate& before = pair.before->time_us;
    return observe(before, pair.after().time_us, before.value, method_for(pair));
  }

  Observation observe_beside_peer(const Pair& pair) const {
    const Case& before = *pair.before;
    const double shorter_us = before.time_us.value * std::min(1.0, before.vs_cublas.value);
    Observation ratio =
        observe(before.vs_cublas, pair.after().vs_cublas, shorter_us, method_for(pair));
    ratio.change = -ratio.change;
    return ratio;
  }

  std::vector<Observation> observe_times(const std::vector<Pair>& pairs) const {
    std::vector<Observation> times;
    times.reserve(pairs.size());
    for (const Pair& pair : pairs) times.push_back(observe_time(pair));
    return times;
  }

  // What both our kernels and cuBLAS typically gained, which is the card's doing.
  double find_card_gain(const std::vector<Pair>& pairs) const {
    std::vector<double> ours;
    std::vector<double> peers;
    for (const Pair& pair : pairs) {
      if (!has_peer(pair)) continue;
      ours.push_back(observe_time(pair).change);
      peers.push_back(ours.back() - observe_beside_peer(pair).change);
    }
    return std::fmax(0, -std::fmax(median(ours), median(peers)));
  }

  static double peer_change(const Finding& finding) {
    return finding.time->estimate - finding.beside_cublas->estimate;
  }

  static bool lost_to_peer(const Finding& finding) {
    return finding.beside_cublas &&
           direction(*finding.beside_cublas, finding.threshold) == Direction::slower;
  }

  // The ratio says nothing about the kernel now, so the time's verdict stands.
  static void weigh_new_cublas(Finding& finding) {
    const double peer = peer_change(finding);
    const std::optional<CaseName> name = parse_case_name(finding.name);
    if (name && name->is_cublas() && finding.verdict == Verdict::slower) {
      conclude(finding, Verdict::environment, "this is the new cuBLAS itself, not a kernel");
    } else if (std::abs(peer) > std::max(finding.threshold, finding.beside_cublas->margin)) {
      finding.reasons.push_back(fmt::format("the new cuBLAS is {} {} here, which moves vs_cublas",
                                            percent(peer), peer > 0 ? "slower" : "faster"));
    }
  }

  void weigh_peer(const Pair& pair) const {
    Finding& finding = *pair.finding;
    const Change& ratio = *finding.beside_cublas;
    const double peer = peer_change(finding);
    const bool peer_moved = std::abs(peer) > 2 * ratio.error;
    const bool ratio_held = ratio.estimate <= std::log1p(finding.threshold);
    if (finding.verdict == Verdict::slower && peer > 0 && peer_moved && !lost_to_peer(finding)) {
      const bool is_clear = ratio_held && std::expm1(peer) <= most_card_slowdown;
      conclude(finding, is_clear ? Verdict::environment : Verdict::noisy,
               fmt::format("the card is slower: cuBLAS also lost {} here", percent(peer)));
    } else if (finding.verdict == Verdict::faster && peer < 0 && peer_moved &&
               direction(ratio, finding.threshold) == Direction::unchanged) {
      conclude(finding, Verdict::unchanged,
               fmt::format("the card is faster: cuBLAS also gained {} here", percent(peer)));
    } else if (finding.passes() && lost_to_peer(finding) && hidden_by_card(finding)) {
      conclude(finding, Verdict::slower,
               fmt::format("it lost {} beside cuBLAS, which a card that is {} faster hides",
                           percent(ratio.estimate), percent(-card_gain_)));
    }
  }

  bool hidden_by_card(const Finding& finding) const {
    Change on_the_old_card = *finding.time;
    on_the_old_card.estimate += card_gain_;
    return direction(on_the_old_card, finding.threshold) == Direction::slower;
  }

  // A lower clock slows cuBLAS too, so it does not excuse a kernel that lost beside it.
  static void weigh_card_state(const Pair& pair) {
    Finding& finding = *pair.finding;
    const CardState& before = pair.before->card;
    const CardState& now = pair.after().card;
    if (const std::string cause = disturbance(now, before.other_processes); !cause.empty()) {
      conclude(finding, Verdict::noisy, cause);
    } else if (finding.verdict == Verdict::slower && clock_fell(before, now) &&
               !lost_to_peer(finding)) {
      conclude(finding, Verdict::noisy, "the GPU ran at a lower clock, which can explain this");
    }
  }

  Method method_;
  bool new_cublas_;
  NoiseModel noise_;
  double card_gain_;
};

}  // namespace

void judge_against_baseline(const std::vector<Pair>& pairs, const Run& baseline,
                            const Run& results) {
  const BaselineJudge judge(pairs, baseline, results);
  for (const Pair& pair : pairs) judge.judge(pair);
}

// Both builds meet the same card in the same state, so that state excuses nothing.
void judge_against_build(const std::vector<Pair>& pairs, const Run& results) {
  const Method method = timed_on_gpu(results) ? Method::paired : Method::plain;
  std::vector<Observation> ratios;
  ratios.reserve(pairs.size());
  for (const Pair& pair : pairs) {
    ratios.push_back(observe_ratio(pair.after().against_ratio, pair.finding->before_us, method));
  }
  const NoiseModel noise(ratios, method);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    Finding& finding = *pairs[i].finding;
    const Case& item = pairs[i].after();
    judge_time(finding, noise.change(ratios[i]));
    if (finding.verdict == Verdict::unchanged) continue;
    explain(finding, trait_changes(item.against_traits, item.traits));
    if (const std::string cause = disturbance(item.card); !cause.empty()) explain(finding, {cause});
  }
}

}  // namespace gemm::gate
