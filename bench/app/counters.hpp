// Turns timings, plans and the card's state into the keys of a result row.
#pragma once

#include <string>

#include "app/result.hpp"
#include "gemm/device.hpp"
#include "gemm/loader.hpp"
#include "measure/monitor.hpp"

namespace gemm::bench {

/// `prefix` is "" for our plan and "against_" for the other build's.
void add_plan(Facts& facts, const PlanInfo& plan, const std::string& prefix);
/// A host kernel passes an empty Device, which has no roofline.
void add_speed(Facts& facts, const Problem& problem, double us, const Device& device);
void add_card_state(Facts& facts, const measure::CardState& state);

}  // namespace gemm::bench
