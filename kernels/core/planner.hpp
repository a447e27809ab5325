// Chooses among a kernel's candidates. It makes no CUDA call.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/kernel.hpp"
#include "gemm/tuning.hpp"

namespace gemm {

using TuningTables = std::vector<std::shared_ptr<const TuningTable>>;

/// The tables compiled into this pack.
TuningTables& builtin_tuning_tables();

/// The kernel's offer, or why it cannot even be asked: the wrong GPU, a batch or a feature.
Offer offer_of(const Kernel& kernel, const Problem& problem, const Device& device);

/// Only the first cheapest of its candidates within the bounds, if there is one.
Offer cheapest_of(const Kernel& kernel, const Problem& problem, const Device& device,
                  const Kernel::Bounds& bounds);

/// Throws GEMM_NO_DEVICE if the kernel needs a GPU and there is none.
void require_device(const Kernel& kernel, const Device& device);

/// Whether the table was measured on the device's architecture and number of SMs.
bool fits(const TuningTable& table, const Device& device);

struct Choice {
  Candidate candidate;
  const char* source;  // as in gemm_pack_plan_info
};

struct Planner {
  static constexpr size_t default_workspace_limit = size_t{1} << 30;

  Device device;
  TuningTables tables;  // a later one takes precedence
  size_t workspace_limit = default_workspace_limit;

  /// Those within the workspace limit, cheapest first. Throws the reason if there is none.
  std::vector<Candidate> candidates(const Kernel& kernel, const Problem& problem) const;
  /// The requested configuration alone; else all, in the order in which to try them: those tuned
  /// on this GPU, those tuned on one like it, the same for its product without the epilogue, then
  /// the rest from the cheapest.
  std::vector<Choice> choices(const Kernel& kernel, const Problem& problem,
                              std::string_view config) const;
  /// The choice without a request or a table's entry, if the kernel can make it from a shortlist.
  std::optional<Choice> quick_choice(const Kernel& kernel, const Problem& problem) const;
};

}  // namespace gemm
