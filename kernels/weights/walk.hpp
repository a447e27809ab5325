// How blocks share out a product with quantized weights. A tile is some rows of op(A) by some
// strips. The tiles that do not fill a wave come first, and are dealt out step by step
// ("stream-K").
#pragma once

#include <cstdint>

#include "device/divisor.hpp"

namespace gemm::weights {

/// The first `tiles` tiles' steps go in order: `quota` to each worker, and one more to the first
/// `extra`, while they last.
struct Shares {
  int tiles, quota, extra;
};

struct Walk {
  int workers;        // blocks, or clusters
  int least_steps;    // that are worth a worker; 0 if tiles stay whole
  Divisor steps;      // of a tile
  Divisor row_tiles;  // of a matrix; with groups only the device knows
  int all_row_tiles, columns;
  /// Tiles go down bands of this many rows of tiles, which L2 can hold.
  int band;
  Divisor band_tiles;
  Shares shares;

  GEMM_HOST_DEVICE Shares share_out(int tiles) const {
    const int rest = least_steps == 0 ? 0 : tiles % workers;
    if (rest == 0) return {};
    // With a whole wave among them, nobody waits for sums: their other part was a first piece.
    const int shared = tiles > workers ? rest + workers : rest, all = shared * steps.value();
    const int worth = all / least_steps < shared ? shared : all / least_steps;
    const int sharers = worth < workers ? worth : workers;
    return {shared, all / sharers, all % sharers};
  }
};

/// Some steps of one tile. There are none in the piece after a worker's last.
struct alignas(16) Piece {
  int matrix, first_row, end_row, column;
  int first_step, steps;
  /// Whoever has a tile's first step stores it, with the sums of this many of the next workers.
  int helpers;
};

}  // namespace gemm::weights
