// A kernel's plan for one problem, with all that core settles so that no kernel has to: layout,
// empty products, alpha = 0, pointer checks and workspace.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/planner.hpp"
#include "core/workspace.hpp"
#include "gemm/pack.h"

namespace gemm {

class Execution {
 public:
  /// The kernel, the planner and the workspace must outlive it. `problem` must be valid.
  Execution(const Kernel& kernel, const Problem& problem, std::string_view config,
            const Planner& planner, Workspace& workspace);

  /// With `path`, it also asks the plan for that.
  void run(Operands operands, cudaStream_t stream, std::string* path = nullptr);
  /// Runs the plan's set-up, which `run` then leaves out for these addresses. If there is room, the
  /// plan has a workspace of its own from then on.
  void set_up(Operands operands, cudaStream_t stream);
  /// See gemm_pack::collect.
  void collect(const Operands& operands, cudaStream_t stream) const;
  gemm_pack_plan_info describe() const;
  /// Whether a better choice found no memory to load in, long enough ago to plan again.
  bool may_improve() const;

 private:
  std::pair<Choice, Plan> prepare_best(std::string_view config);
  /// The first of the choices that can be prepared, and its plan. Throws if none can.
  std::pair<Choice, Plan> prepare_first(const std::vector<Choice>& choices);
  Operands as_given_to_kernel(Operands operands) const;
  void multiply(const Operands& operands, cudaStream_t stream, std::string* path);
  void launch(const Plan& plan, const Operands& operands, const Queue& queue, std::string* path);
  const Plan& plan_without_workspace();

  const Kernel& kernel_;
  const Planner& planner_;
  Workspace& workspace_;
  Problem given_;
  Problem row_major_;
  std::string chosen_kernel_, chosen_config_;
  const char* source_ = "cost_model";
  size_t workspace_bytes_ = 0;
  std::shared_ptr<void> own_workspace_;
  Plan plan_;
  std::optional<Plan> fallback_;
  Operands set_up_for_;
  std::optional<std::chrono::steady_clock::time_point> lacked_memory_at_;
};

/// Throws unless the weights, their scales and the room to pack them in are all there.
void check_for_packing(const Problem& problem, const Operands& operands);

/// Whether there is anything to multiply.
bool has_product(const Problem& problem);

}  // namespace gemm
