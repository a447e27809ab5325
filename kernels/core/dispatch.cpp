#include "core/dispatch.hpp"

#include <utility>

#include "core/planner.hpp"
#include "device/unfused.hpp"

namespace gemm {
namespace {

/// The types whose FP32 arithmetic is at least as accurate as what they ask for.
bool f32_may_serve(Types types) { return types == Types::f32_split || types == Types::tf32; }

Offer gather(const Registry& registry, const Problem& problem, const Device& device) {
  Offer all = decline("no kernel of this build takes it on " + device.name);
  for (const Kernel& kernel : registry.kernels()) {
    const KernelInfo& info = kernel.info;
    if (!info.dispatchable || info.reference) continue;
    const bool stands_in = info.types == Types::f32 && f32_may_serve(problem.types);
    if (info.types != problem.types && !stands_in) continue;
    Problem own = problem;
    own.types = info.types;
    for (Candidate& candidate : offer_of(kernel, own, device).candidates) {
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
  info.declared.epilogues = every_epilogue();
  return {info, [&registry](const Problem& problem, const Device& device) {
            if (!problem.has_d()) return gather(registry, problem, device);
            Offer offer =
                then_epilogue(gather(registry, product_of(problem), device), problem, device);
            add_direct(offer, problem, device);
            return offer;
          }};
}

}  // namespace gemm
