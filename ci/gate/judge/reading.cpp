#include "judge/reading.hpp"

#include <algorithm>
#include <cmath>

namespace gemm::gate {
namespace {

Direction direction(const Change& change, double allowed, bool decides) {
  const double proof = std::max(allowed, change.margin);
  if (change.estimate > proof) return Direction::slower;
  if (!decides) {
    const bool stands_out = change.estimate > std::max(2 * allowed, change.margin / 2);
    return stands_out ? Direction::unclear : Direction::faster;
  }
  if (-change.estimate > proof) return Direction::faster;
  const double resolution = std::max(allowed, change.quiet_margin);
  const bool is_open = std::max(change.estimate, change.error) > resolution ||
                       change.estimate + change.card_uncertainty > 2 * allowed;
  return is_open ? Direction::unclear : Direction::unchanged;
}

}  // namespace

Change Reading::net() const {
  return {measured.estimate - card.expected, measured.error, measured.margin + card.uncertainty,
          measured.quiet_margin, card.uncertainty};
}

double allowance(double threshold, Quantity quantity) {
  // A time leaves out the slowest quarter of the launches, so they cost the threshold at four times
  // it. Rounding must not push a change of exactly the threshold over it.
  return std::log1p(threshold) * (quantity == Quantity::tail ? 4 : 1) + 1e-12;
}

Opinion read(const std::vector<Reading>& readings, double threshold, bool without_card) {
  Opinion worst{Direction::faster, readings.front().quantity};
  for (const Reading& reading : readings) {
    const Direction found =
        direction(without_card ? reading.net() : reading.measured,
                  allowance(threshold, reading.quantity), &reading == &readings.front());
    worst = std::max(worst, {found, reading.quantity});
  }
  return worst;
}

double smallest_visible(const Change& change, double allowed) {
  constexpr double errors_for_19_in_20 = 1.645;
  const double size = std::max(allowed, change.margin) + errors_for_19_in_20 * change.error;
  return std::expm1(std::min(size, 10.0));  // A wider margin says no more, and could overflow.
}

}  // namespace gemm::gate
