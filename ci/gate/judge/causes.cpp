// What can explain a change: the kernel's resources, and the state of the card.
#include "judge/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

constexpr double clear_clock_change = 0.03;

// The software power cap is not among them: it flickers on under any fast tensor-core kernel.
bool is_hard_throttle(const std::string_view reason) {
  constexpr std::array<std::string_view, 3> marks = {"thermal", "slowdown", "brake"};
  return std::any_of(marks.begin(), marks.end(),
                     [&](std::string_view mark) { return reason.find(mark) != std::string::npos; });
}

}  // namespace

std::vector<std::string> trait_changes(const Traits& before, const Traits& after) {
  std::vector<std::string> changes;
  for (std::size_t i = 0; i < trait_keys.size(); ++i) {
    if (before[i] == after[i] || before[i].empty() || after[i].empty()) continue;
    changes.push_back(fmt::format("{}{}: {} -> {}", trait_keys[i],
                                  trait_keys[i] == "local_bytes" ? " (spills)" : "", before[i],
                                  after[i]));
  }
  return changes;
}

std::vector<std::string> card_changes(const CardState& before, const CardState& after) {
  std::vector<std::string> changes;
  if (clock_fell(before, after) || clock_fell(after, before)) {
    changes.push_back(
        fmt::format("sm_clock_mhz: {:.0f} -> {:.0f}", before.sm_clock_mhz, after.sm_clock_mhz));
  }
  if (!after.throttle_reasons.empty() && after.throttle_reasons != before.throttle_reasons) {
    changes.push_back("throttle_reasons: " + after.throttle_reasons);
  }
  return changes;
}

std::string disturbance(const CardState& card, double usual_other_processes) {
  if (card.other_processes > usual_other_processes) {
    return fmt::format("the GPU was shared with {:.0f} other process{}", card.other_processes,
                       card.other_processes > 1 ? "es" : "");
  }
  for (const std::string_view reason : plumbing::split(card.throttle_reasons, ',')) {
    if (is_hard_throttle(reason)) return fmt::format("the GPU was throttled ({})", reason);
  }
  return {};
}

bool clock_fell(const CardState& before, const CardState& after) {
  return after.sm_clock_mhz < before.sm_clock_mhz * (1 - clear_clock_change);
}

}  // namespace gemm::gate
