#include "weights/offer.hpp"

#include <tuple>
#include <utility>

#include "device/unfused.hpp"
#include "weights/packing.hpp"
#include "weights/tiling.hpp"

namespace gemm::weights {
namespace {

/// What is done in the workspace before each product, unless its inputs come ready.
class Readying {
 public:
  explicit Readying(const Problem& given)
      : p_(with_weights_in_b(given)), swaps_(given.weights_in_a) {
    const Storage a = activations_of(p_);
    if (gathers_activations(p_))
      a_bytes_ = round_up((a.span() + a.ld) * size_of(a.element), Problem::max_alignment);
    if (!p_.packed) b_bytes_ = round_up(p_.packed_weights().span(), Problem::max_alignment);
  }

  Problem ready() const {
    const Storage a = activations_of(p_);
    Problem p = p_;
    std::tie(p.trans_a, p.lda, p.stride_a, p.align_a) =
        std::tie(p.column_major, a.ld, a.stride, a.alignment);
    return p;
  }

  size_t bytes() const { return a_bytes_ + b_bytes_; }

  double cost_us(const Device& device) const {
    constexpr double launch_us = 3, sm_bytes_per_cycle = 1;
    const int launches = (a_bytes_ != 0 ? 1 : 0) + (b_bytes_ != 0 ? 2 : 0);
    return launches * launch_us +
           static_cast<double>(bytes()) /
               (sm_bytes_per_cycle * device.sm_count * device.clock_ghz * 1e3);
  }

  Plan before(Plan plan) const {
    load_packing(p_.types);
    plan.run = [*this, multiply = std::move(plan.run)](const Operands& given, const Queue& queue) {
      Operands o = own(given);
      char* const workspace = static_cast<char*>(queue.workspace);
      if (a_bytes_ != 0) {
        gather_activations(p_, o, workspace, queue.stream);
        o.a = workspace;
      }
      if (b_bytes_ != 0) {
        o.packed_weights = workspace + a_bytes_;
        pack(p_, o, false, queue.stream);
      }
      multiply(o, {queue.stream, workspace + bytes()});
    };
    plan.pack = [*this](const Operands& o, cudaStream_t stream) {
      pack(p_, own(o), false, stream);
    };
    return plan;
  }

 private:
  Operands own(const Operands& given) const { return swaps_ ? with_inputs_swapped(given) : given; }

  Problem p_;
  bool swaps_;
  size_t a_bytes_ = 0, b_bytes_ = 0;
};

Offer offer_for_any(const Problem& given, const Device& device, const ReadyOffer& offer_if_ready) {
  const Problem p = with_weights_in_b(given);
  if (p.epilogue_on_rows) return decline("its biases and pairs go along the weights");
  if (!within_range(p)) return decline("it counts rows, tiles and steps in 32 bits");
  const Readying readying(given);
  Offer offer = offer_if_ready(readying.ready(), device);
  for (Candidate& candidate : offer.candidates) {
    candidate.cost_us += readying.cost_us(device);
    candidate.workspace_bytes += readying.bytes();
    candidate.prepare = [readying, prepare = std::move(candidate.prepare)] {
      return readying.before(prepare());
    };
  }
  return offer;
}

}  // namespace

Kernel make_kernel(std::string name, Types types, Architectures architectures, ReadyOffer offer) {
  KernelInfo info{std::move(name), types, architectures};
  info.dispatchable = info.batched = true;
  info.declared = every_feature(types);
  info.declared.weights.erase(info.declared.weights.begin());
  info.declared.packs_weights = true;
  return {info, [offer = std::move(offer)](const Problem& p, const Device& device) {
            return offer_for_any(p, device, offer);
          }};
}

}  // namespace gemm::weights
