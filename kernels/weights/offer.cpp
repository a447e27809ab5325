#include "weights/offer.hpp"

#include <tuple>
#include <utility>

#include "cost/ranking.hpp"
#include "device/unfused.hpp"
#include "weights/packing.hpp"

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

Offer offer_for_any(const Problem& given, const Device& device, cost::Limit limit,
                    const ReadyKernel& kernel) {
  const Problem in_b = with_weights_in_b(given);
  if (in_b.epilogue_on_rows) return decline("its biases and pairs go along the weights");
  if (!within_range(in_b)) return decline("it counts rows, tiles and steps in 32 bits");
  const Readying readying(given);
  const Problem p = readying.ready();
  if (const char* reason = kernel.obstacle(p)) return decline(reason);

  cost::Ranking ranking(kernel.model, p, device, limit);
  ranking.use(setting_of(p), readying.bytes());
  std::vector<std::pair<const CompiledBlock*, Configuration>> all;
  for (const CompiledBlock& block : kernel.blocks) {
    // A tile that is mostly empty is never the best.
    if (!all.empty() && block.shape.width >= 4 * p.m) break;
    for (Configuration& config : configurations(p, device, block.shape)) {
      config.sketch.id = static_cast<int>(all.size());
      ranking.add(config.sketch);
      all.emplace_back(&block, config);
    }
  }
  const auto make = [&](const cost::Sketch& sketch) {
    const auto& [block, config] = all[sketch.id];
    return Candidate{config.name(), 0, 0, [readying, p, plan = block->plan, config = config] {
                       return readying.before(plan(p, config));
                     }};
  };
  Offer offer = ranking.offer(make, "its stages do not fit in shared memory");
  for (Candidate& candidate : offer.candidates) candidate.cost_us += readying.cost_us(device);
  return offer;
}

}  // namespace

Kernel make_kernel(KernelInfo info, const ReadyKernel& ready) {
  info.declared = every_feature(info.types);
  info.declared.weights.erase(info.declared.weights.begin());
  info.declared.packs_weights = true;
  return cost::modelled_kernel(std::move(info),
                               [ready](const Problem& p, const Device& device, cost::Limit limit) {
                                 return offer_for_any(p, device, limit, ready);
                               });
}

}  // namespace gemm::weights
