// The ways in which a problem's operands can reach wgmma_persistent's tensor cores.
#pragma once

#include <vector>

#include "device/repack.hpp"
#include "hopper/scale_source.hpp"

namespace gemm::hopper {

struct Route {
  Repack repack;
  bool transposed = false;      // C's transpose is computed, so that A and B change places
  bool a_in_registers = false;  // Tf32RegisterLoop or SplitRegisterLoop
  const char* suffix = "";      // of the configuration's name

  const RepackedOperand& first() const { return transposed ? repack.b : repack.a; }
  const RepackedOperand& second() const { return transposed ? repack.a : repack.b; }
  /// The stages of a step that it expects to hold some of that operand.
  int stages_of(const RepackedOperand& operand) const {
    if (!repack.splits()) return 1;
    return operand.repacking == Repacking::split && !repack.scans ? bf16_parts : 2;
  }
  ScaleUse scale_use(const Problem& problem) const;
  /// Of the product that is computed.
  int64_t rows(const Problem& problem) const { return transposed ? problem.n : problem.m; }
  int64_t cols(const Problem& problem) const { return transposed ? problem.m : problem.n; }
};

/// Whether C is written by StagedStore, which can transpose it and takes trimmed tiles.
inline bool stages_outputs(const Problem& p) { return size_of(p.output()) == 2; }

/// Up to this K, no sum of INT8 products overflows INT32.
inline constexpr int64_t deepest_int8 = INT32_MAX / (128 * 128);

std::vector<Route> routes(const Problem& problem);

}  // namespace gemm::hopper
