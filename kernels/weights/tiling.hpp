// The configurations of a kernel for quantized weights. The problems here are ready: see
// weights/offer.hpp.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cost/sketch.hpp"
#include "gemm/device.hpp"
#include "weights/layout.hpp"
#include "weights/walk.hpp"

namespace gemm::weights {

/// A stage holds op(A) in boxes of 128-byte rows, with the 128-byte swizzle, and then the cells.
inline constexpr int box_depth = 64, box_row_bytes = 128, cell_boxes = cell_depth / box_depth;

/// What a kernel is compiled for. Each warpgroup multiplies one cell a step by `width` rows.
struct BlockShape {
  int width, warpgroups;
  int least_stages, most_stages;
  int own_shared_bytes;  // that it needs after the stages and the slices' sums
  int most_cluster = 1;
  double cell_cycles = 208;  // that an SM would take for a cell if its tensor cores took none
};

/// A block's warpgroups take `across` strips, in `deep` slices that take turns along K. The blocks
/// of a cluster take neighbouring strips, and share op(A).
struct Tiling {
  int across, deep, cluster;
  int stages, stage_bytes, cells_at;  // the last, in a stage
  int sums_at, own_at;                // in shared memory
  Walk walk;
};

struct Configuration {
  Tiling tiling;
  size_t shared_bytes;
  size_t flag_bytes;  // at the start of the workspace
  cost::Sketch sketch;

  std::string name() const;
};

/// Whether the kernels' 32-bit counts of rows, tiles and steps suffice.
bool within_range(const Problem& problem);

cost::Setting setting_of(const Problem& problem);

std::vector<Configuration> configurations(const Problem& problem, const Device& device,
                                          const BlockShape& shape);

}  // namespace gemm::weights
