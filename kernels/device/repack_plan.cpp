#include <utility>

#include "device/math.hpp"
#include "device/repack.hpp"
#include "device/split_parts.hpp"

namespace gemm {
namespace {

RepackedOperand plan_operand(const Storage& source, bool k_major, Repacking repacking,
                             size_t& bytes) {
  RepackedOperand operand{repacking, source, source, k_major, bytes};
  if (repacking == Repacking::none) return operand;
  Storage& result = operand.result;
  if (repacking == Repacking::transpose) std::swap(result.rows, result.cols);
  if (repacking == Repacking::split) {
    int64_t& k = k_major ? result.cols : result.rows;
    k = round_up(k, split_block) * bf16_parts;
    result.element = Element::bf16;
  }
  const int size = size_of(result.element);
  // A narrow matrix would mostly be padding at 128 bytes a row.
  result.ld = round_up(result.cols, (result.cols * size < 128 ? 16 : 128) / size);
  result.alignment = Problem::max_alignment;
  result.stride = operand.matrices() == 1 ? 0 : result.rows * result.ld;
  bytes += round_up(operand.matrices() * result.rows * result.ld * size, 256);
  return operand;
}

int64_t units_pitch(const RepackedOperand& operand) { return round_up(operand.lines(), 4); }

}  // namespace

Repack plan_repack(const Problem& problem, Repacking a, Repacking b) {
  Repack repack;
  repack.a = plan_operand(problem.a(), !problem.trans_a, a, repack.workspace_bytes);
  repack.b = plan_operand(problem.b(), problem.trans_b, b, repack.workspace_bytes);
  return repack;
}

Repack plan_split(const Problem& problem, bool scans) {
  Repack repack = plan_repack(problem, Repacking::split, Repacking::split);
  if (!scans) return repack;
  const auto reserve = [&](size_t bytes) {
    return std::exchange(repack.workspace_bytes, repack.workspace_bytes + round_up(bytes, 256));
  };
  repack.scans = true;
  repack.faults_offset = reserve(sizeof(ScalingFaults));
  for (RepackedOperand* operand : {&repack.a, &repack.b}) {
    const int64_t lines = operand->matrices() * units_pitch(*operand);
    operand->units_offset = reserve(lines * sizeof(float));
    operand->tallies_offset = reserve(lines * scan_segments(*operand) * sizeof(LineTally));
  }
  return repack;
}

LineScales line_scales(const Repack& repack, void* workspace) {
  if (!repack.scans) return {};
  char* const first = static_cast<char*>(workspace);
  const auto units = [&](const RepackedOperand& operand) {
    return LineUnits{reinterpret_cast<float*>(first + operand.units_offset),
                     static_cast<int>(units_pitch(operand)),
                     operand.matrices() == 1 ? 0 : units_pitch(operand)};
  };
  const Storage& a = repack.a.source;
  return {reinterpret_cast<ScalingFaults*>(first + repack.faults_offset), units(repack.a),
          units(repack.b), static_cast<int>(repack.a.source_k_major ? a.cols : a.rows)};
}

}  // namespace gemm
