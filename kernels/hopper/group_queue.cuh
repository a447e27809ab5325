// A block's tiles of a grouped product, found from the offsets as it goes. It has the interface of
// BlockQueue, and a whole warp calls it.
//
// Tiles are numbered group by group, and down the columns of bands within a group, so that the
// blocks which need the same part of B run at the same time. For that, a tile of few rows takes as
// long as any other: were its empty half skipped, blocks would drift apart and read B again.
#pragma once

#include "device/group_scan.cuh"
#include "hopper/block_queue.hpp"

namespace gemm::hopper {

struct Groups : GroupEnds {
  Divisor tile_cols;
  int short_rows;  // A has a box of its own for tiles with no more than these
};

template <int tile_m>
class GroupQueue {
 public:
  __device__ GroupQueue(const Groups& groups, int block)
      : groups_(groups), tile_(block), scan_(groups) {}

  /// The block's work is over if it has no steps. It also counts the tiles, which empty() needs.
  __device__ BlockWork first(const ClusterSchedule& s) {
    tiles_ = scan_.count_row_tiles() * groups_.tile_cols.value();
    BlockWork work{};
    next(s, work);
    return work;
  }

  __device__ bool empty(const ClusterSchedule& /*s*/) const { return tile_ >= tiles_; }

  __device__ __forceinline__ bool next(const ClusterSchedule& s, BlockWork& own) {
    const int row_tile = groups_.tile_cols.divide(tile_);
    const auto& passed = scan_.passed();
    const bool same_group = (row_tile - passed.row_tiles) * int64_t{tile_m} < end_ - passed.rows;
    if (!same_group && !scan_.seek(row_tile, [&](int end) { end_ = end; })) return false;
    own = locate(s, end_);
    skip(s);
    return true;
  }

  __device__ void skip(const ClusterSchedule& s) { tile_ += s.tiles.workers; }

  /// It has no clusters: neighbouring blocks already share their B, which is most of the traffic.
  static constexpr int rank = 0, col = 0, row = 0;

 private:
  static constexpr int band_rows = 2048 / tile_m;

  /// In the group that follows those passed, and ends at row `end`.
  __device__ __forceinline__ BlockWork locate(const ClusterSchedule& s, int end) const {
    const auto& passed = scan_.passed();
    const int cols = groups_.tile_cols.value();
    const int in_group = tile_ - passed.row_tiles * cols;
    const int band = groups_.tile_cols.divide(in_group) / band_rows * band_rows;
    const auto in_band = static_cast<unsigned>(in_group - band * cols);
    const unsigned rows = min(band_rows, ceil_div(end - passed.rows, tile_m) - band);
    const auto tile_col = static_cast<int>(in_band / rows),
               tile_row = static_cast<int>(in_band % rows);
    return {0,
            passed.rows + (band + tile_row) * tile_m,
            tile_col * s.block_n,
            0,
            s.tiles.k_steps,
            1,
            -1,
            passed.groups,
            end};
  }

  const Groups& groups_;
  int tile_, tiles_ = 0;
  int end_ = 0;  // of the last tile's group
  GroupScan<tile_m> scan_;
};

/// Makes a loop's kernel one for grouped products.
template <class Loop>
struct Grouped : Loop {
  using Loop::Loop;

  static constexpr bool grouped = true;
};

}  // namespace gemm::hopper
