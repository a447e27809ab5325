// What a gemm_context holds.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/execution.hpp"
#include "core/plan_cache.hpp"
#include "core/registry.hpp"

namespace gemm {

class Context {
 public:
  Context(const Registry& registry, const Device& device);

  void set_workspace_limit(size_t bytes);
  /// Throws if the table does not fit the GPU, where it would silently do nothing.
  void load_tuning(const std::string& path);
  void clear_tuning();

  std::vector<Candidate> candidates(std::string_view kernel, const Problem& problem) const;
  Execution plan(std::string_view kernel, const Problem& problem, std::string_view config);
  /// Plans on the first call for a problem only.
  void run(std::string_view kernel, const Problem& problem, const Operands& operands,
           cudaStream_t stream);

 private:
  const Registry& registry_;
  Planner planner_;
  Workspace workspace_;
  PlanCache plans_;
};

}  // namespace gemm

struct gemm_context : gemm::Context {
  using gemm::Context::Context;
};
