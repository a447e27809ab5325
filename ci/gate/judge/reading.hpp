// One quantity of a case on both sides, and the rule that reads its change.
#pragma once

#include <optional>

#include "input/run.hpp"
#include "judge/noise.hpp"

namespace gemm::gate {

// What another card, or the same one in another state, does to a time. Both are logarithms.
struct CardEffect {
  double expected = 0;
  double doubt = 0;      // How far off that can be
  bool by_peer = false;  // It is that of the case's own peer, so the noise is their ratio's
};

struct Reading {
  Quantity quantity = Quantity::time;
  double before_us = unknown;
  double after_us = unknown;
  Change measured;
  CardEffect card;
  std::optional<Change> beside_peer = {};  // Of our time over the peer's

  // Without the card's part.
  Change net() const;
};

enum class Direction { unchanged, slower, faster, unclear };

// The largest change that a threshold allows. Thresholds are fractions.
double allowance(double threshold, Quantity quantity);

// For the quantity that a case is judged by.
Direction direction(const Change& change, double allowed);

// For the others, which are noisier and speak only of a slowdown that stands out.
Direction second_opinion(const Change& change, double allowed);

// The smallest slowdown that is `slower` 19 times in 20, as a fraction.
double smallest_visible(const Change& change, double allowed);

// Whether noise like this would seldom make an unchanged case `unclear`.
bool is_steady(const Change& change, double allowed);

}  // namespace gemm::gate
