// How one operand's tile gets from its matrix into a stage.
//
// A stage holds 128 bytes of K. A K-major tile is one box, a row for each row of op(A) or column of
// op(B). Any other is a box for each 128 bytes of its width. Blocks that share a tile each load a
// slice of every box's rows, and multicast it.
#pragma once

#include <cuda.h>

#include "device/repack.hpp"

namespace gemm::hopper {

inline constexpr int row_bytes = 128;

/// The boxes of one stage.
struct Boxes {
  int count, slice_rows;
  int bytes;  // that land in each block
};

/// TMA takes several times as long over a row outside the matrix as over one inside. So tiles at
/// the edge have boxes of their own, which leave such rows out; what the stage holds there only
/// reaches outputs that are never stored.
struct TileLoad {
  CUtensorMap map, edge_map;
  Boxes boxes, edge_boxes;
  int edge;          // the first line of such a tile; INT32_MAX if there is none
  int row_elements;  // in 128 bytes
  int sharers;
  bool k_major, batched;
};

/// `extent` is the tile's m for A, and its n for B.
TileLoad make_tile_load(const RepackedOperand& operand, const void* data, int extent,
                        int sharers = 1, bool as_tf32 = false);

/// Why TMA cannot address this problem's matrices, or null.
const char* tma_obstacle(const Problem& problem, const Repack& repack);

}  // namespace gemm::hopper
