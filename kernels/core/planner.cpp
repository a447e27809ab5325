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

template <class Kind>
std::string only_these(const std::vector<Kind>& taken, const char* one, const char* several) {
  if (taken == std::vector{Kind{}}) return std::string("it takes no ") + one;
  std::string names;
  for (const Kind kind : taken) names += (names.empty() ? "" : ", ") + std::string(to_string(kind));
  return std::string("it takes only these ") + several + ": " + names;
}

template <class T>
bool lacks(const std::vector<T>& list, T value) {
  return std::count(list.begin(), list.end(), value) == 0;
}

std::string format_reason(const Declarations& declared, const Problem& p) {
  const auto gives_its_output = [&](OutputType out) {
    Problem with_it = p;
    with_it.out = out;
    return with_it.output() == p.output();
  };
  if (std::none_of(declared.outputs.begin(), declared.outputs.end(), gives_its_output))
    return only_these(declared.outputs, "other output than its types' own", "outputs");
  if (lacks(declared.weights, p.weights))
    return only_these(declared.weights, "quantized weights", "weights");
  if (has_weight_group(p.weights) && lacks(declared.weight_groups, p.weight_group))
    return "it takes no weight_group of " + std::to_string(p.weight_group);
  if (p.packed && !declared.packs_weights) return "it takes no packed weights";
  return {};
}

std::string feature_reason(const Declarations& declared, const Problem& p) {
  if (std::string reason = format_reason(declared, p); !reason.empty()) return reason;
  if (!declared.takes(p.epilogue)) return only_these(declared.epilogues, "epilogue", "epilogues");
  if (!declared.takes(p.scales)) return only_these(declared.scales, "scales", "scales");
  if (declared.fast_accum == (p.fast_accum ? Takes::never : Takes::only))
    return p.fast_accum ? "it has no fast accumulation" : "it takes only products with accum:fast";
  if (declared.groups == (p.groups != 0 ? Takes::never : Takes::only))
    return p.groups != 0 ? "it takes no groups" : "it takes only products with groups";
  if (p.groups != 0 && declared.group_multiple > 1 &&
      p.group_multiple % declared.group_multiple != 0)
    return "it takes only products with group_multiple:" + std::to_string(declared.group_multiple);
  return {};
}

/// Why the kernel cannot even be asked; empty if it can.
std::string obstacle(const KernelInfo& kernel, const Problem& problem, const Device& device) {
  const Architectures& needed = kernel.architectures;
  if (!needed.is_host() && (device.capability < needed.min || device.capability > needed.max)) {
    return architecture_reason(needed, device);
  }
  if (problem.batch > 1 && !kernel.batched) return "takes no batches";
  return feature_reason(kernel.declared, problem);
}

/// The problems whose tuning entries apply, in order.
std::vector<std::string> keys_of(Problem problem) {
  problem = with_scales(problem, problem.scales);  // Their layout makes little difference.
  std::vector<std::string> keys = {tuning_key(problem)};
  if (problem.adds_c) keys.push_back(to_string(problem));
  if (problem.has_d()) keys.push_back(to_string(product_of(problem)));
  if (problem.group_multiple != 1) {
    problem.group_multiple = 1;
  } else if (problem.out != OutputType::own) {
    problem.out = OutputType::own;
  } else if (problem.types == Types::f16_acc16) {
    problem.types = Types::f16;  // On Hopper it runs the f16 kernels.
  } else {
    return keys;
  }
  for (std::string& key : keys_of(problem)) keys.push_back(std::move(key));
  return keys;
}

template <class Iterator>
Iterator find_config(Iterator first, Iterator last, std::string_view config) {
  return std::find_if(first, last, [&](const Choice& c) { return c.candidate.config == config; });
}

}  // namespace

TuningTables& builtin_tuning_tables() {
  static TuningTables tables;
  return tables;
}

Offer offer_of(const Kernel& kernel, const Problem& problem, const Device& device) {
  const std::string reason = obstacle(kernel.info, problem, device);
  return reason.empty() ? kernel.offer(problem, device) : decline(reason);
}

Offer cheapest_of(const Kernel& kernel, const Problem& problem, const Device& device,
                  const Kernel::Bounds& bounds) {
  if (!obstacle(kernel.info, problem, device).empty()) return {};
  Offer offer =
      kernel.shortlist ? kernel.shortlist(problem, device, bounds) : kernel.offer(problem, device);
  Candidate* best = nullptr;
  for (Candidate& candidate : offer.candidates) {
    if (candidate.workspace_bytes > bounds.workspace_bytes || candidate.cost_us > bounds.cost_us)
      continue;
    if (best == nullptr || candidate.cost_us < best->cost_us) best = &candidate;
  }
  Offer one;
  if (best != nullptr) one.candidates.push_back(std::move(*best));
  return one;
}

void require_device(const Kernel& kernel, const Device& device) {
  if (kernel.info.architectures.is_host() || device.present()) return;
  throw Error(GEMM_NO_DEVICE, "needs a GPU, and there is none (" + device.name + ')');
}

bool fits(const TuningTable& table, const Device& device) {
  return table.capability == device.capability &&
         (table.sm_count == 0 || table.sm_count == device.sm_count);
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

std::optional<Choice> Planner::quick_choice(const Kernel& kernel, const Problem& problem) const {
  if (!kernel.shortlist) return std::nullopt;
  for (const std::string& tuned_on : keys_of(problem)) {
    const std::pair key(tuned_on, kernel.info.name);
    for (const auto& table : tables) {
      if (fits(*table, device) && table->entries.count(key) > 0) return std::nullopt;
    }
  }
  Offer offer = cheapest_of(kernel, problem, device, {workspace_limit});
  if (offer.candidates.empty()) return std::nullopt;
  return Choice{std::move(offer.candidates.front()), "cost_model"};
}

std::vector<Choice> Planner::choices(const Kernel& kernel, const Problem& problem,
                                     std::string_view config) const {
  std::vector<Choice> all;
  for (Candidate& candidate : candidates(kernel, problem)) {
    all.push_back({std::move(candidate), "cost_model"});
  }
  if (!config.empty()) {
    const auto requested = find_config(all.begin(), all.end(), config);
    if (requested != all.end()) return {{requested->candidate, "requested"}};
    throw Error(GEMM_BAD_CONFIG, kernel.info.name + " has no configuration \"" +
                                     std::string(config) + "\" for " + to_string(problem) +
                                     "; one that it has is " + all.front().candidate.config);
  }
  auto untuned = all.begin();
  for (const std::string& tuned_on : keys_of(problem)) {
    const std::pair key(tuned_on, kernel.info.name);
    for (const bool same_gpu : {true, false}) {
      for (auto table = tables.rbegin(); table != tables.rend(); ++table) {
        const TuningTable& t = **table;
        if (!fits(t, device) || (t.gpu == device.name) != same_gpu) continue;
        const auto entry = t.entries.find(key);
        if (entry == t.entries.end()) continue;
        // A table may outlive a configuration, or come from a GPU with more room for it.
        const auto tuned = find_config(untuned, all.end(), entry->second.config);
        if (tuned == all.end()) continue;
        tuned->source = same_gpu ? "gpu_table" : "architecture_table";
        std::rotate(untuned++, tuned, tuned + 1);
      }
    }
  }
  return all;
}

}  // namespace gemm
