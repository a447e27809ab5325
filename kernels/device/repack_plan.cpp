#include <utility>

#include "device/math.hpp"
#include "device/repack.hpp"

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
    k = round_up(k, split_block) * split_parts;
    result.element = Element::bf16;
  }
  const int size = size_of(result.element);
  // A narrow matrix would mostly be padding at 128 bytes a row.
  result.ld = round_up(result.cols, (result.cols * size < 128 ? 16 : 128) / size);
  result.alignment = Problem::max_alignment;
  const bool one_matrix = source.batch == 1 || source.stride == 0;
  result.stride = one_matrix ? 0 : result.rows * result.ld;
  bytes += round_up((one_matrix ? 1 : source.batch) * result.rows * result.ld * size, 256);
  return operand;
}

}  // namespace

Repack plan_repack(const Problem& problem, Repacking a, Repacking b) {
  Repack repack;
  repack.a = plan_operand(problem.a(), !problem.trans_a, a, repack.workspace_bytes);
  repack.b = plan_operand(problem.b(), problem.trans_b, b, repack.workspace_bytes);
  return repack;
}

}  // namespace gemm
