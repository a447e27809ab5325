#include "core/context.hpp"

#include <memory>

namespace gemm {
namespace {

/// Bounds the host memory of a caller whose shapes never repeat.
constexpr size_t max_cached_executions = 4096;

}  // namespace

size_t Context::Hash::operator()(const Key& key) const {
  const Problem& p = key.second;
  auto hash = static_cast<size_t>(p.types);
  for (const int64_t field : {p.m, p.n, p.k, p.lda, p.ldb, p.ldc, p.batch}) {
    hash = hash * 1000003 + static_cast<size_t>(field);
  }
  return hash;
}

Context::Context(const Registry& registry, const Device& device)
    : registry_(registry),
      planner_{device, builtin_tuning_tables()},
      workspace_(device.index, planner_.workspace_limit) {}

void Context::set_workspace_limit(size_t bytes) {
  planner_.workspace_limit = bytes;
  workspace_.set_limit(bytes);
  executions_.clear();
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
  executions_.clear();
}

void Context::clear_tuning() {
  planner_.tables.clear();
  executions_.clear();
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
  Key key(kernel, problem);
  auto cached = executions_.find(key);
  if (cached != executions_.end() && cached->second.may_improve()) {
    executions_.erase(cached);
    cached = executions_.end();
  }
  if (cached == executions_.end()) {
    if (executions_.size() >= max_cached_executions) executions_.clear();
    cached = executions_.emplace(std::move(key), plan(kernel, problem, {})).first;
  }
  cached->second.run(operands, stream);
}

}  // namespace gemm
