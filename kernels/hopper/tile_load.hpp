// How one operand's tile gets from its matrix into a stage.
//
// A stage holds 128 bytes of K. A K-major tile is one box, a row for each row of op(A) or column of
// op(B). Any other is a box for each 128 bytes of its width. Blocks that share a tile each load a
// slice of every box's rows, and multicast it.
#pragma once

#include <cuda.h>

#include "device/math.hpp"
#include "device/repack.hpp"

namespace gemm::hopper {

inline constexpr int row_bytes = 128;

/// The boxes of one stage.
struct Boxes {
  int count, slice_rows;
  int bytes;  // that land in each block
};

/// Which blocks of a cluster share a tile: those whose ranks differ only in some bits.
struct Sharers {
  Sharers() = default;
  /// `count` blocks, whose ranks are `spacing` apart. Both are powers of two.
  Sharers(int count, int spacing) : bits((count - 1) * spacing), shift(__builtin_ctz(spacing)) {
    for (int i = 1; i < count; ++i) first_ranks |= 1 << i * spacing;
  }

  GEMM_HOST_DEVICE int count() const { return (bits >> shift) + 1; }
  /// The place among them of block `rank`, and all their ranks as a mask.
  GEMM_HOST_DEVICE int slice(int rank) const { return (rank & bits) >> shift; }
  GEMM_HOST_DEVICE uint16_t ranks(int rank) const {
    return static_cast<uint16_t>(first_ranks << (rank & ~bits));
  }

  int bits = 0, shift = 0, first_ranks = 1;
};

/// TMA takes several times as long over a row outside the matrix as over one inside. So tiles at
/// the edge have boxes of their own, which leave such rows out; what the stage holds there only
/// reaches outputs that are never stored.
struct TileLoad {
  CUtensorMap maps[2];  // for whole tiles, and for those at the edge
  Boxes boxes[2];
  int extent;
  int edge;                // the first line of such a tile; INT32_MAX if there is none
  int col_step, row_step;  // in elements, from one stage to the next; one of them is 0
  Sharers sharers;
  int k_major, batched;  // 0 or 1, as factors
};

/// `extent` is the tile's m for A, and its n for B. With `short_lines`, the edge's boxes have so
/// many, and the kernel decides where they serve.
TileLoad make_tile_load(const RepackedOperand& operand, const void* data, int extent,
                        Sharers sharers = {}, bool as_tf32 = false, int short_lines = 0);

/// Why TMA cannot address this problem's matrices, or null.
const char* tma_obstacle(const Problem& problem, const Repack& repack);

}  // namespace gemm::hopper
