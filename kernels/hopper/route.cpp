#include "hopper/route.hpp"

#include "device/line_scales.hpp"

namespace gemm::hopper {
namespace {

Repacking to_k_major(const Storage& storage, bool k_major) {
  return k_major ? align_if_needed(storage) : Repacking::transpose;
}

/// TF32 takes one operand in any layout, through registers; the other must be K-major.
std::vector<Route> tf32_routes(const Problem& p) {
  const Repacking a_as_is = align_if_needed(p.a());
  const Repacking b_as_is = align_if_needed(p.b());
  const Repacking a_k_major = to_k_major(p.a(), !p.trans_a);
  const Repacking b_k_major = to_k_major(p.b(), p.trans_b);
  std::vector<Route> found = {{plan_repack(p, a_k_major, b_k_major)}};
  if (p.trans_a) found.push_back({plan_repack(p, a_as_is, b_k_major), false, true, "_rega"});
  if (!p.trans_b) found.push_back({plan_repack(p, a_k_major, b_as_is), true, true, "_regb"});
  return found;
}

/// Whether three products fewer are worth two more launches and another read of the operands. In a
/// short sum, the tensor cores' truncation of FP16 products would be more than SGEMM's error.
bool scan_pays(const Problem& p) {
  constexpr double flops_per_us = 8e8, bytes_per_us = 3e6, launches_us = 4;
  return p.k >= 128 && p.k <= deepest_scaled_line &&
         3 * p.flops() / flops_per_us >
             launches_us + (p.a().bytes() + p.b().bytes()) / bytes_per_us;
}

/// The larger operand can be split in registers, if TMA can load it as it is.
std::vector<Route> split_routes(const Problem& p) {
  constexpr Repacking as_is = Repacking::none, split = Repacking::split;
  std::vector<Route> found = {{plan_split(p, scan_pays(p))}};
  if (p.m > p.n && p.a().rows_aligned(16))
    found.push_back({plan_repack(p, as_is, split), false, true, "_rega"});
  if (p.m <= p.n && p.b().rows_aligned(16))
    found.push_back({plan_repack(p, split, as_is), true, true, "_regb"});
  return found;
}

}  // namespace

ScaleUse Route::scale_use(const Problem& p) const {
  // In FP8 with groups or another output, one kernel serves with scales at the end and without.
  const bool shares = p.types == Types::e4m3 && (p.groups != 0 || p.output() != Element::bf16);
  if (p.scales == Scales::none && !shares) return ScaleUse::none;
  if (p.scales != Scales::block) return ScaleUse::at_end;
  return p.weights_in_a == transposed ? ScaleUse::by_row : ScaleUse::by_column;
}

std::vector<Route> routes(const Problem& p) {
  if (p.types == Types::int8 && p.scales != Scales::none && p.k > deepest_int8) return {};
  if (p.types == Types::tf32) return tf32_routes(p);
  if (p.types == Types::f32_split) return split_routes(p);
  const Repack repack =
      is_quantized(p.types)
          ? plan_repack(p, to_k_major(p.a(), !p.trans_a), to_k_major(p.b(), p.trans_b))
          : plan_repack(p, align_if_needed(p.a()), align_if_needed(p.b()));
  // Transposed, a tile's width runs along M, and can be trimmed to fit that.
  const Route straight{repack}, transposed{repack, true, false, "_trans"};
  if (p.groups != 0) {
    // A group may start at any row, which TMA takes only across the rows of memory.
    const bool fits = !p.weights_in_a && repack.a.k_major();
    return fits ? std::vector{straight} : std::vector<Route>{};
  }
  // A thread gates its own neighbours, which lie along a row of the sums.
  if (facts_of(p.epilogue).gated) return {p.epilogue_on_rows ? transposed : straight};
  if (stages_outputs(p)) return {straight, transposed};
  return {straight};
}

}  // namespace gemm::hopper
