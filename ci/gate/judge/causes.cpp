// What can explain a change: the kernel's resources and build, and the state of the card.
#include "judge/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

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

// The words of `text` that `other` lacks.
std::string own_words(std::string_view text, std::string_view other) {
  const std::vector<std::string_view> others = plumbing::split(other, ' ');
  const std::set<std::string_view> shared(others.begin(), others.end());
  std::vector<std::string> own;
  for (const std::string_view word : plumbing::split(text, ' ')) {
    if (shared.count(word) == 0) own.emplace_back(word);
  }
  return join(own, " ");
}

std::string from_to(std::string_view key, std::string_view before, std::string_view after) {
  return fmt::format("{}: {} -> {}", key, before.empty() ? "none" : before,
                     after.empty() ? "none" : after);
}

}  // namespace

std::vector<std::string> trait_changes(const Traits& before, const Traits& after) {
  std::vector<std::string> changes;
  if (before.empty() || after.empty()) return changes;
  for (std::size_t i = 0; i < trait_keys.size(); ++i) {
    const std::string_view key = trait_keys[i];
    // Any other trait is absent only where it is unknown.
    const bool both_known = key == "declarations" || (!before[i].empty() && !after[i].empty());
    if (before[i] == after[i] || !both_known) continue;
    changes.push_back(
        from_to(key == "local_bytes" ? "local_bytes (spills)" : key, before[i], after[i]));
  }
  return changes;
}

std::vector<std::string> build_changes(const Build& before, const Build& after) {
  std::vector<std::string> changes;
  if (!before.compiler().empty() && !after.compiler().empty() &&
      before.compiler() != after.compiler()) {
    changes.push_back(from_to("compiler", before.compiler(), after.compiler()));
  }
  // A build that names its compiler may have no flags.
  const auto tells_flags = [](const Build& build) {
    return !build.flags().empty() || !build.compiler().empty();
  };
  if (tells_flags(before) && tells_flags(after) && before.flags() != after.flags()) {
    const std::string gone = own_words(before.flags(), after.flags());
    const std::string added = own_words(after.flags(), before.flags());
    changes.push_back(gone == added ? from_to("flags", before.flags(), after.flags())
                                    : from_to("flags", gone, added));
  }
  if (before.code_hash().empty() || after.code_hash().empty()) return changes;
  if (before.code_hash() == after.code_hash()) {
    const bool is_python = after.compiler().substr(0, 6) == "Python";
    changes.emplace_back(is_python ? "the source is identical" : "the machine code is identical");
    return changes;
  }
  std::string hashes = from_to("code_hash", before.code_hash(), after.code_hash());
  if (!after.compiler().empty() && before.compiler() == after.compiler()) {
    hashes += fmt::format(", both from {}{}", after.compiler(),
                          changes.empty() ? " with the same flags" : "");
  }
  changes.push_back(hashes);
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
