#include "core/dispatch.hpp"

#include <utility>

#include "core/planner.hpp"
#include "device/unfused.hpp"

namespace gemm {
namespace {

/// The types whose FP32 arithmetic is at least as accurate as what they ask for.
bool f32_may_serve(Types types) { return types == Types::f32_split || types == Types::tf32; }

/// `ask` gives a kernel's candidates for a plain product.
template <class Ask>
Offer gather(const Registry& registry, const Problem& problem, const Device& device,
             const Ask& ask) {
  Offer all = decline("no kernel of this build takes it on " + device.name);
  for (const Kernel& kernel : registry.kernels()) {
    const KernelInfo& info = kernel.info;
    if (!info.dispatchable || info.reference) continue;
    const bool stands_in = info.types == Types::f32 && f32_may_serve(problem.types);
    if (info.types != problem.types && !stands_in) continue;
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
