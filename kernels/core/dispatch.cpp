#include "core/dispatch.hpp"

#include <algorithm>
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

/// `ask` gives a kernel's candidates for a plain product.
template <class Ask>
Offer gather(const Registry& registry, const Problem& problem, const Device& device,
             const Ask& ask) {
  Offer all = decline("no kernel of this build takes it on " + device.name);
  for (const Kernel& kernel : registry.kernels()) {
    const KernelInfo& info = kernel.info;
    if (!may_serve(info, problem.types, registry)) continue;
    Problem own = product_of(problem);
    own.types = info.types;
    for (Candidate& candidate : ask(kernel, own).candidates) {
      candidate.config = info.name + ':' + candidate.config;
      all.candidates.push_back(std::move(candidate));
    }
  }
  if (problem.has_d()) return then_epilogue(std::move(all), problem, device);
  return all;
}

}  // namespace

Kernel make_auto_kernel(const Registry& registry, Types types) {
  KernelInfo info{"auto", types, Architectures::ampere_or_later()};
  info.batched = true;
  info.declared.epilogues = every_epilogue();
  const auto offer = [&registry](const Problem& problem, const Device& device) {
    Offer all = gather(registry, problem, device, [&](const Kernel& kernel, const Problem& own) {
      return offer_of(kernel, own, device);
    });
    add_direct(all, problem, device);
    return all;
  };
  const auto shortlist = [&registry](const Problem& problem, const Device& device, size_t limit) {
    const size_t taken = epilogue_workspace_bytes(problem);
    if (taken > limit) return Offer{};
    return gather(registry, problem, device, [&](const Kernel& kernel, const Problem& own) {
      return cheapest_of(kernel, own, device, limit - taken);
    });
  };
  return {info, offer, shortlist};
}

}  // namespace gemm
