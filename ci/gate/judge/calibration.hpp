// Every constant of the gate that comes from measuring GPUs. docs/gate.md says how each is found.
#pragma once

#include <algorithm>

#include "input/origin.hpp"

namespace gemm::gate::calibration {

// The standard deviation of one run's figure on a quiet card: a fixed time, within two fractions.
struct Floor {
  double fixed_us;
  double least;
  double most;

  constexpr double at(double duration_us) const {
    return std::clamp(fixed_us / duration_us, least, most);
  }
};

struct Floors {
  Floor time;
  Floor train;
  Floor tail;
};

constexpr Floors paired = {{0.2, 0.001, 0.01}, {0.004, 0.001, 0.0015}, {0.5, 0.01, 0.1}};
constexpr Floors same_card = {{0.25, 0.003, 0.015}, {0.03, 0.0025, 0.005}, {0.5, 0.01, 0.1}};
constexpr Floors other_card = {{0.35, 0.003, 0.015}, {0.03, 0.003, 0.005}, {0.5, 0.01, 0.1}};

// The cost of a launch moves from one process to the next, which the shortest times feel.
constexpr Floor launch_between_runs = {0.12, 0, 0.025};

// The most that two healthy cards of one model differ in a limit.
constexpr double card_range = 0.04;

// Past this, the baseline says little about the card.
constexpr double most_card_slowdown = 0.10;

// How far real kernels stray from a probe that has moved, or it from itself between two runs.
constexpr PerLimit probe_doubt = {0.006, 0.006, 0.006, 0.02};

// A card's clock moves by one or two of these in the course of a run.
constexpr double clock_step = 0.0076;

// The fraction of a peak at which a kernel is wholly held back by it.
constexpr double tensor_reach = 0.7;
constexpr double split_reach = 0.35;  // Its peak counts three products, and it may take six
constexpr double memory_reach = 0.85;

// What a launch costs with nothing to do.
constexpr double launch_us = 3;
constexpr double train_launch_us = 1.5;

// A case may follow its limits' probes this much more or less than their mean says; and it may lie
// this much of the way towards one of them.
constexpr double doubt_of_size = 0.25;
constexpr double doubt_of_mix = 0.5;

// A peer within this factor of a kernel's speed meets the same limits.
constexpr double like_speed = 1.5;

// Below this, the choice among cuBLAS's kernels moves the peer's time more than the card does.
constexpr double shortest_telling_peer_us = 12;

}  // namespace gemm::gate::calibration
