// What the card did to each time between two runs.
#include "judge/card.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "input/case_name.hpp"
#include "input/context.hpp"
#include "judge/calibration.hpp"

namespace gemm::gate {
namespace {

using Shifts = CardModel::Shifts;

// cuBLAS's choice of kernel can change from run to run, so fewer problems may agree by chance.
constexpr std::size_t enough_problems = 3;

enum class Side { ours, peer };

// How much of a time each limit accounts for. What none explains goes with the SM clock, which the
// FMA probe follows.
PerLimit shares_of(const Case& item, Side side, Quantity quantity, const Record& context) {
  using namespace calibration;
  const bool is_train = quantity == Quantity::train;
  const Timing& timing = is_train ? item.train : item.time;
  const double duration_us = timing.us.value * (side == Side::peer ? timing.vs_cublas.value : 1);
  const double speed = item.time.us.value / duration_us;  // Beside that of `tflops` and `gbps`
  const std::string types = item.name.substr(0, item.name.find('/'));
  const double tflops = item.tflops * speed;
  const double fma_peak = context.figure("peak_tflops_f32");

  const bool is_split = types == "f32_split";
  const bool splits = std::isnan(tflops / fma_peak) ? side == Side::ours : tflops > fma_peak;
  const bool on_tensor_cores = is_split ? splits : types != "f32" && types != item.name;
  const double reach = is_split ? split_reach : tensor_reach;
  const double arithmetic =
      tflops / (on_tensor_cores ? reach * context.figure("peak_tflops_" + types) : fma_peak);
  const double memory = item.gbps * speed / (memory_reach * context.figure("peak_gbps"));

  PerLimit shares{};
  double left = 1;
  // Where a peak is unknown, arithmetic takes all that is left.
  const auto claim = [&](std::size_t which, double share) {
    shares[which] += std::fmax(0, std::fmin(share, left));
    left = std::fmax(0, left - shares[which]);
  };
  // The gaps in a train do not follow the cost of a single launch.
  claim(is_train ? limit::fma : limit::launch,
        (is_train ? train_launch_us : launch_us) / duration_us);
  if (memory > arithmetic) claim(limit::memory, memory);
  claim(on_tensor_cores ? limit::tensor : limit::fma, arithmetic);
  if (memory <= arithmetic) claim(limit::memory, memory);
  shares[limit::fma] += left;
  return shares;
}

Shifts shifts_between(const Probes& before, const Probes& after) {
  Shifts shifts;
  for (std::size_t i = 0; i < limit::count; ++i) {
    const double change = std::log(after.us[i] / before.us[i]);
    shifts[i] = {change, std::min(std::abs(change), calibration::probe_doubt[i])};
  }
  return shifts;
}

CardEffect weighted_mean(const PerLimit& shares, const Shifts& shifts) {
  CardEffect mean;
  for (std::size_t i = 0; i < limit::count; ++i) {
    mean.expected += shares[i] * shifts[i].expected;
    mean.doubt += shares[i] * shifts[i].doubt;
  }
  return mean;
}

// How far a real kernel can be from the mean of its limits.
double doubt_of_mean(const PerLimit& shares, const Shifts& shifts, double mean) {
  double doubt = calibration::doubt_of_size * std::abs(mean);
  for (std::size_t i = 0; i < limit::count; ++i) {
    doubt += calibration::doubt_of_mix * shares[i] * std::abs(shifts[i].expected - mean);
  }
  return doubt;
}

// The kernels of one problem share a peer.
std::string problem_of(const std::string& case_name) {
  const std::optional<CaseName> name = parse_case_name(case_name);
  return name ? name->types + name->layout + name->shape + name->options : case_name;
}

}  // namespace

Method method_between(const Run& before, const Run& after) {
  if (!timed_on_gpu(after)) return Method::plain;
  return on_one_card(before, after) ? Method::same_card : Method::other_card;
}

double change_on(const Probes& other, const Case& item, Quantity quantity, const Record& context) {
  if (!other.comparable_with(item.probes)) return 0;
  const PerLimit shares = shares_of(item, Side::ours, quantity, context);
  return weighted_mean(shares, shifts_between(item.probes, other)).expected;
}

std::optional<double> peer_change(const Timing& before, const Timing& after) {
  if (!before.vs_cublas.known() || !after.vs_cublas.known()) return std::nullopt;
  return std::log(after.us.value / before.us.value) +
         std::log(after.vs_cublas.value / before.vs_cublas.value);
}

bool has_like_peer(const Timing& timing) {
  return std::abs(std::log(timing.vs_cublas.value)) <= std::log(calibration::like_speed);
}

CardModel::CardModel(const Run& before, const Run& after)
    : context_(after.context),
      method_(method_between(before, after)),
      same_cublas_(!differ_in(before, after, "cublas_version")) {
  if (method_ != Method::plain && same_cublas_) ask_peers(before, after);
}

void CardModel::ask_peers(const Run& before, const Run& after) {
  std::map<Kind, std::map<std::string, double>> by_problem;
  const CaseIndex stored(before);
  for (const Case& item : after.cases) {
    const Case* old = stored.find(item.name);
    const std::optional<double> change = old ? peer_change(old->time, item.time) : std::nullopt;
    if (!change) continue;
    const PerLimit shares = shares_of(item, Side::peer, Quantity::time, context_);
    const auto largest = std::max_element(shares.begin(), shares.end()) - shares.begin();
    const double foreseen = weighted_mean(shares, by_probes(*old, item)).expected;
    const Kind kind(largest, old->probes.comparable_with(item.probes));
    by_problem[kind][problem_of(item.name)] = *change - foreseen;
  }
  for (const auto& [kind, problems] : by_problem) {
    std::vector<double> surprises;
    surprises.reserve(problems.size());
    for (const auto& [problem, surprise] : problems) surprises.push_back(surprise);
    surprises_[kind] = {median(surprises), surprises.size()};
  }
}

Shifts CardModel::by_probes(const Case& before, const Case& after) const {
  if (before.probes.comparable_with(after.probes))
    return shifts_between(before.probes, after.probes);
  Shifts unknown_shifts{};
  if (method_ == Method::other_card) unknown_shifts.fill({0, calibration::card_range});
  return unknown_shifts;
}

Shifts CardModel::shifts(const Case& before, const Case& after) const {
  const bool has_probes = before.probes.comparable_with(after.probes);
  const std::size_t needed = !has_probes && method_ == Method::other_card ? 1 : enough_problems;
  Shifts shifts = by_probes(before, after);
  for (std::size_t i = 0; i < limit::count; ++i) {
    const auto found = surprises_.find({i, has_probes});
    if (found == surprises_.end()) continue;
    const auto [surprise, problems] = found->second;
    if (problems < needed || (has_probes && std::abs(surprise) > calibration::card_range)) continue;
    shifts[i] = {shifts[i].expected + surprise, std::abs(surprise) / static_cast<double>(problems)};
  }
  return shifts;
}

double CardModel::beyond_probes(const Case& before, const Case& after, Quantity quantity) const {
  const PerLimit shares = shares_of(after, Side::ours, quantity, context_);
  return weighted_mean(shares, shifts(before, after)).expected -
         weighted_mean(shares, by_probes(before, after)).expected;
}

CardEffect CardModel::effect(const Case& before, const Case& after, Quantity quantity) const {
  if (method_ == Method::plain) return {};
  const Shifts limits = shifts(before, after);
  const PerLimit shares = shares_of(after, Side::ours, quantity, context_);
  CardEffect effect = weighted_mean(shares, limits);
  effect.doubt += doubt_of_mean(shares, limits, effect.expected);
  return effect;
}

CardEffect CardModel::effect(const Case& before, const Case& after, const Reading& reading) const {
  using namespace calibration;
  const CardEffect of_limits = effect(before, after, reading.quantity);
  const Timing& then = before[reading.quantity];
  if (method_ == Method::plain || !same_cublas_ || !reading.beside_peer || !has_like_peer(then) ||
      then.us.value < shortest_telling_peer_us ||
      reading.beside_peer->error > std::hypot(reading.measured.error, of_limits.doubt / 2)) {
    return of_limits;
  }
  const PerLimit peer_shares = shares_of(after, Side::peer, reading.quantity, context_);
  const double foreseen = weighted_mean(peer_shares, shifts(before, after)).expected;
  const double peer = reading.measured.estimate - reading.beside_peer->estimate;
  const double surprise = peer - foreseen;
  const bool same_card = method_ == Method::same_card;
  if (std::abs(surprise) > (same_card ? 3 * clock_step : card_range)) return of_limits;
  const double doubt =
      (same_card ? 0 : doubt_of_size * std::abs(peer)) +
      doubt_of_mix * (std::abs(of_limits.expected - foreseen) + std::abs(surprise));
  return {of_limits.expected + surprise, doubt, true};
}

}  // namespace gemm::gate
