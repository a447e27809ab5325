#include "core/planner.hpp"

#include <algorithm>
#include <utility>

namespace gemm {
namespace {

std::string capability_text(int capability) {
  return std::to_string(capability / 10) + '.' + std::to_string(capability % 10);
}

std::string architecture_reason(const Architectures& needed, const Device& device) {
  std::string text = "needs compute capability " + capability_text(needed.min);
  if (needed.max == Architectures::any_gpu().max) {
    text += " or later";
  } else if (needed.max != needed.min) {
    text += " to " + capability_text(needed.max);
  }
  return text + ", and " + device.name + " has " + capability_text(device.capability);
}

const Candidate* find_config(const std::vector<Candidate>& candidates, std::string_view config) {
  const auto found = std::find_if(candidates.begin(), candidates.end(),
                                  [&](const Candidate& c) { return c.config == config; });
  return found == candidates.end() ? nullptr : &*found;
}

}  // namespace

TuningTables& builtin_tuning_tables() {
  static TuningTables tables;
  return tables;
}

Offer offer_of(const Kernel& kernel, const Problem& problem, const Device& device) {
  const Architectures& needed = kernel.info.architectures;
  if (!needed.is_host() && (device.capability < needed.min || device.capability > needed.max)) {
    return decline(architecture_reason(needed, device));
  }
  if (problem.batch > 1 && !kernel.info.batched) return decline("takes no batches");
  return kernel.offer(problem, device);
}

void require_device(const Kernel& kernel, const Device& device) {
  if (kernel.info.architectures.is_host() || device.present()) return;
  throw Error(GEMM_NO_DEVICE, "needs a GPU, and there is none (" + device.name + ')');
}

std::vector<Candidate> Planner::candidates(const Kernel& kernel, const Problem& problem) const {
  require_device(kernel, device);
  Offer offer = offer_of(kernel, problem, device);
  std::vector<Candidate>& found = offer.candidates;
  if (found.empty()) throw Error(GEMM_UNSUPPORTED, offer.reason);
  const auto too_large = [&](const Candidate& c) { return c.workspace_bytes > workspace_limit; };
  found.erase(std::remove_if(found.begin(), found.end(), too_large), found.end());
  if (found.empty()) {
    throw Error(GEMM_UNSUPPORTED, "needs more workspace than the limit of " +
                                      std::to_string(workspace_limit) + " bytes");
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Candidate& l, const Candidate& r) { return l.cost_us < r.cost_us; });
  return std::move(found);
}

Choice Planner::choose(const Kernel& kernel, const Problem& problem,
                       std::string_view config) const {
  const std::vector<Candidate> offered = candidates(kernel, problem);
  if (!config.empty()) {
    if (const Candidate* requested = find_config(offered, config)) return {*requested, "requested"};
    throw Error(GEMM_BAD_CONFIG, kernel.info.name + " has no configuration \"" +
                                     std::string(config) + "\" for " + to_string(problem) +
                                     "; one that it has is " + offered.front().config);
  }
  const std::pair key(to_string(problem), kernel.info.name);
  for (const bool same_gpu : {true, false}) {
    for (auto table = tables.rbegin(); table != tables.rend(); ++table) {
      const TuningTable& t = **table;
      if (t.capability != device.capability || (t.gpu == device.name) != same_gpu) continue;
      const auto entry = t.entries.find(key);
      if (entry == t.entries.end()) continue;
      // A table may outlive a configuration, or come from a GPU with more room for it.
      if (const Candidate* tuned = find_config(offered, entry->second.config)) {
        return {*tuned, same_gpu ? "gpu_table" : "architecture_table"};
      }
    }
  }
  return {offered.front(), "cost_model"};
}

}  // namespace gemm
