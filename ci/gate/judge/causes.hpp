// What can explain a change: the kernel's resources and build, and the state of the card.
#pragma once

#include <string>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

// Each as "registers: 128 -> 168".
std::vector<std::string> trait_changes(const Traits& before, const Traits& after);
std::vector<std::string> build_changes(const Build& before, const Build& after);
std::vector<std::string> card_changes(const CardState& before, const CardState& after);

// Why times from this card cannot be trusted; empty if they can.
std::string disturbance(const CardState& card, double usual_other_processes = 0);

bool clock_fell(const CardState& before, const CardState& after);

}  // namespace gemm::gate
