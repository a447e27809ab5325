#include "core/dispatch.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "core/planner.hpp"
#include "device/unfused.hpp"

namespace gemm {
namespace {

/// Whether `auto` may choose the kernel for these types: its own, or less accurate ones in the same
/// elements. A configuration is named after its kernel, so one name stands for one kernel.
bool may_serve(const KernelInfo& kernel, Types types, const Registry& registry) {
  if (!kernel.dispatchable || kernel.reference) return false;
  if (kernel.types == types) return true;
  const bool more_accurate =
      (kernel.types == Types::f32 && (types == Types::f32_split || types == Types::tf32)) ||
      (kernel.types == Types::f16 && types == Types::f16_acc16);
  const auto is_namesake = [&](const Kernel& other) {
    return other.info.types == types && other.info.name == kernel.name;
  };
  return more_accurate &&
         std::none_of(registry.kernels().begin(), registry.kernels().end(), is_namesake);
}

/// FP16 with an FP32 output has Types of its own.
Problem as_preset(Problem p) {
  if (p.types == Types::f16 && p.out == OutputType::f32 && p.weights == Weights::none)
    std::tie(p.types, p.out) = std::pair(Types::f16_f32, OutputType::own);
  return p;
}

/// Without `bounds`, every candidate; with them, each kernel's cheapest if it is the best so far. A
/// kernel that does not take the epilogue is followed by a second one.
Offer gather(const Registry& registry, const Problem& problem, const Device& device,
             std::optional<Kernel::Bounds> bounds) {
  const auto ask = [&](const Kernel& kernel, const Problem& own, size_t taken) {
    if (!bounds) return offer_of(kernel, own, device);
    if (taken > bounds->workspace_bytes) return Offer{};
    return cheapest_of(kernel, own, device, {bounds->workspace_bytes - taken, bounds->cost_us});
  };
  Offer all = decline("no kernel of this build takes it on " + device.name);
  const Problem preset = as_preset(problem);
  // The names of those that usually win come last, and their costs spare the others most work.
  for (auto next = registry.kernels().rbegin(); next != registry.kernels().rend(); ++next) {
    const Kernel& kernel = *next;
    const KernelInfo& info = kernel.info;
    if (!may_serve(info, preset.types, registry)) continue;
    Problem own = preset;
    own.types = info.types;
    own.fast_accum &= info.declared.fast_accum != Takes::never;
    Offer offer = ask(kernel, own, 0);
    if (offer.candidates.empty() && problem.has_d()) {
      offer = then_epilogue(ask(kernel, product_of(own), epilogue_workspace_bytes(problem)),
                            problem, device);
    }
    for (Candidate& candidate : offer.candidates) {
      candidate.config = info.name + ':' + candidate.config;
      if (bounds) bounds->cost_us = std::min(bounds->cost_us, candidate.cost_us);
      all.candidates.push_back(std::move(candidate));
    }
  }
  return all;
}

}  // namespace

Kernel make_auto_kernel(const Registry& registry, Types types) {
  KernelInfo info{"auto", types, Architectures::ampere_or_later()};
  info.batched = true;
  info.declared = every_feature(types);
  info.declared.packs_weights = takes_weights(types);
  return {info,
          [&registry](const Problem& p, const Device& device) {
            return gather(registry, p, device, {});
          },
          [&registry](const Problem& p, const Device& device, const Kernel::Bounds& bounds) {
            return gather(registry, p, device, bounds);
          }};
}

}  // namespace gemm
