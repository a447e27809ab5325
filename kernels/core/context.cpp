#include "core/context.hpp"

#include <memory>
#include <utility>

namespace gemm {

Context::Context(const Registry& registry, const Device& device)
    : registry_(registry),
      planner_{device, builtin_tuning_tables()},
      workspace_(device.index, planner_.workspace_limit) {}

void Context::set_workspace_limit(size_t bytes) {
  planner_.workspace_limit = bytes;
  workspace_.set_limit(bytes);
  plans_.clear();
}

void Context::load_tuning(const std::string& path) {
  const auto table = std::make_shared<const TuningTable>(read_tuning_table(path));
  const Device& device = planner_.device;
  if (device.present() && !fits(*table, device)) {
    const char* fact = table->capability != device.capability ? "architecture" : "number of SMs";
    throw Error(GEMM_BAD_TUNING_TABLE, path + " was tuned on " + table->gpu + ", whose " + fact +
                                           " is not that of " + device.name +
                                           "; run gemm_tune on this GPU");
  }
  planner_.tables.push_back(table);
  plans_.clear();
}

void Context::clear_tuning() {
  planner_.tables.clear();
  plans_.clear();
}

std::vector<Candidate> Context::candidates(std::string_view kernel, const Problem& problem) const {
  validate(problem);
  const Kernel& found = registry_.find(kernel, problem.types);
  if (!has_product(problem)) return {};
  return planner_.candidates(found, as_row_major(problem));
}

Execution Context::plan(std::string_view kernel, const Problem& problem, std::string_view config) {
  validate(problem);
  return {registry_.find(kernel, problem.types), problem, config, planner_, workspace_};
}

void Context::run(std::string_view kernel, const Problem& problem, const Operands& operands,
                  cudaStream_t stream) {
  PlanCache::Key key(kernel, problem);
  key.second.adds_c = operands.beta != 0;
  Execution* execution = plans_.find(key);
  if (execution == nullptr || execution->may_improve()) {
    execution = &plans_.store(key, plan(kernel, key.second, {}));
  }
  execution->run(operands, stream);
}

}  // namespace gemm
