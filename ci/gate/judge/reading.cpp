// The rule that reads a change.
#include "judge/reading.hpp"

#include <algorithm>
#include <cmath>

namespace gemm::gate {
namespace {

// A time leaves out the slowest quarter of the launches, so they cost the threshold at four times
// it.
constexpr double tail_allowance = 4;

constexpr double well_above = 2;
constexpr double errors_for_19_in_20 = 1.645;

double least_proof(const Change& change, double allowed) {
  return std::max(allowed, change.margin);
}

}  // namespace

Change Reading::net() const {
  Change change = card.by_peer ? beside_peer.value_or(measured) : measured;
  change.estimate = measured.estimate - card.expected;
  change.hidden = std::max(0.0, -card.expected);
  change.margin = std::hypot(change.margin, card.doubt);
  return change;
}

double allowance(double threshold, Quantity quantity) {
  // Rounding must not push a change of exactly the threshold over it.
  return std::log1p(threshold) * (quantity == Quantity::tail ? tail_allowance : 1) + 1e-12;
}

Direction direction(const Change& change, double allowed) {
  if (change.estimate > least_proof(change, allowed)) return Direction::slower;
  if (-change.estimate > least_proof(change, allowed)) return Direction::faster;
  // A little over the threshold, what no quiet machine resolves is no reason to measure again.
  const bool looks_slower =
      change.estimate > std::max(allowed, change.quiet_margin) ||
      change.estimate - change.hidden > std::max(well_above * allowed, change.error);
  const bool could_hide_much =
      change.estimate + 3 * change.error > std::max(3 * allowed, 2 * change.quiet_margin);
  return looks_slower || could_hide_much ? Direction::unclear : Direction::unchanged;
}

Direction second_opinion(const Change& change, double allowed) {
  if (change.estimate > least_proof(change, allowed)) return Direction::slower;
  const bool stands_out = change.estimate > std::max(well_above * allowed, change.margin / 2);
  return stands_out ? Direction::unclear : Direction::unchanged;
}

double smallest_visible(const Change& change, double allowed) {
  // A wider margin says no more, and could overflow.
  return std::expm1(
      std::min(least_proof(change, allowed) + errors_for_19_in_20 * change.error, 10.0));
}

bool is_steady(const Change& change, double allowed) {
  return 2 * change.error <= std::max(allowed, change.quiet_margin);
}

}  // namespace gemm::gate
