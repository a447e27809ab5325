#include "core/dispatch.hpp"

#include <algorithm>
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

/// `ask` gives a kernel's candidates for a problem, which need that many more bytes of workspace. A
/// kernel that does not take the epilogue is followed by a second one.
template <class Ask>
Offer gather(const Registry& registry, const Problem& problem, const Device& device,
             const Ask& ask) {
  Offer all = decline("no kernel of this build takes it on " + device.name);
  for (const Kernel& kernel : registry.kernels()) {
    const KernelInfo& info = kernel.info;
    Problem own = as_preset(problem);
    if (!may_serve(info, own.types, registry)) continue;
    own.types = info.types;
    own.fast_accum &= info.declared.fast_accum != Takes::never;
    Offer offer = ask(kernel, own, 0);
    if (offer.candidates.empty() && problem.has_d()) {
      offer = then_epilogue(ask(kernel, product_of(own), epilogue_workspace_bytes(problem)),
                            problem, device);
    }
    for (Candidate& candidate : offer.candidates) {
      candidate.config = info.name + ':' + candidate.config;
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
  const auto offer = [&registry](const Problem& problem, const Device& device) {
    return gather(registry, problem, device, [&](const Kernel& kernel, const Problem& own, size_t) {
      return offer_of(kernel, own, device);
    });
  };
  const auto shortlist = [&registry](const Problem& problem, const Device& device, size_t limit) {
    return gather(
        registry, problem, device, [&](const Kernel& kernel, const Problem& own, size_t taken) {
          return taken > limit ? Offer{} : cheapest_of(kernel, own, device, limit - taken);
        });
  };
  return {info, offer, shortlist};
}

}  // namespace gemm
