// The ways in which a problem's operands can reach wgmma_persistent's tensor cores.
#pragma once

#include <vector>

#include "device/repack.hpp"

namespace gemm::hopper {

struct Route {
  Repack repack;
  bool transposed = false;      // C's transpose is computed, so that A and B change places
  bool a_in_registers = false;  // Tf32RegisterLoop
  const char* suffix = "";      // of the configuration's name

  const RepackedOperand& first() const { return transposed ? repack.b : repack.a; }
  const RepackedOperand& second() const { return transposed ? repack.a : repack.b; }
  /// The parts of each element that it expects to read.
  int parts() const { return !repack.splits() ? 1 : repack.scans ? fp16_parts : bf16_parts; }
  /// Of the product that is computed.
  int64_t rows(const Problem& problem) const { return transposed ? problem.n : problem.m; }
  int64_t cols(const Problem& problem) const { return transposed ? problem.m : problem.n; }
};

/// Whether C is written by StagedStore, which can transpose it and takes trimmed tiles.
inline bool stages_outputs(Types types) { return size_of(output_element(types)) == 2; }

std::vector<Route> routes(const Problem& problem);

}  // namespace gemm::hopper
