// A block's tiles of a grouped product, found from the offsets as it goes. It has the interface of
// BlockQueue, and a whole warp calls it: each lane looks at one of 32 groups.
//
// Tiles are numbered group by group, and down the columns of bands within a group, so that the
// blocks which need the same part of B run at the same time. For that, a tile of few rows takes as
// long as any other: were its empty half skipped, blocks would drift apart and read B again.
//
// An offset counts as at least the one before it and at most the number of rows, so no offsets can
// lead outside the operands.
#pragma once

#include "device/barrier.cuh"
#include "hopper/block_queue.hpp"
#include "hopper/fragment_store.cuh"

namespace gemm::hopper {

struct Groups {
  const int32_t* ends;
  int count, rows;
  Divisor tile_cols;
  int short_rows;  // A has a box of its own for tiles with no more than these
};

template <int tile_m>
class GroupQueue {
 public:
  __device__ GroupQueue(const Groups& groups, int block) : groups_(groups), tile_(block) {
    // Each window would otherwise wait for memory in its turn.
    const int ahead = lane_index() * warp_threads;
    if (ahead < groups.count) asm volatile("prefetch.global.L1 [%0];" ::"l"(groups.ends + ahead));
  }

  /// The block's work is over if it has no steps. It also counts the tiles, which empty() needs.
  __device__ BlockWork first(const ClusterSchedule& s) {
    Totals all;
    while (all.groups < groups_.count) all = after(look(all), all);
    tiles_ = all.row_tiles * groups_.tile_cols.value();
    BlockWork work{};
    next(s, work);
    return work;
  }

  __device__ bool empty(const ClusterSchedule& /*s*/) const { return tile_ >= tiles_; }

  __device__ __forceinline__ bool next(const ClusterSchedule& s, BlockWork& own) {
    const int row_tile = groups_.tile_cols.divide(tile_);
#pragma unroll 1
    while (passed_.groups < groups_.count) {
      const Totals with_own = look(passed_);
      const bool earlier = with_own.row_tiles <= row_tile;
      const int count = __popc(__ballot_sync(~0U, earlier));
      passed_ = {passed_.groups + count,
                 __reduce_max_sync(~0U, earlier ? with_own.rows : passed_.rows),
                 __reduce_max_sync(~0U, earlier ? with_own.row_tiles : passed_.row_tiles)};
      if (count == warp_threads) continue;
      own = locate(s, __reduce_min_sync(~0U, earlier ? INT32_MAX : with_own.rows));
      tile_ += s.tiles.workers;
      return true;
    }
    return false;
  }

  /// It has no clusters: neighbouring blocks already share their B, which is most of the traffic.
  static constexpr int rank = 0, col = 0, row = 0;

 private:
  static constexpr int band_rows = 2048 / tile_m;

  /// Of the first so many groups.
  struct Totals {
    int groups = 0, rows = 0, row_tiles = 0;
  };

  /// Lane i gets the totals with i + 1 more groups. Those past the last are empty.
  __device__ __forceinline__ Totals look(const Totals& before) const {
    const int lane = fresh_lane_index(), group = before.groups + lane;
    const int given = group < groups_.count ? __ldg(groups_.ends + group) : 0;
    int end = min(max(given, before.rows), groups_.rows);
#pragma unroll
    for (int back = 1; back < warp_threads; back *= 2)
      end = max(end, __shfl_up_sync(~0U, end, back));
    const int previous = __shfl_up_sync(~0U, end, 1);
    auto tiles =
        ceil_div(static_cast<unsigned>(end - (lane == 0 ? before.rows : previous)), tile_m);
#pragma unroll
    for (int back = 1; back < warp_threads; back *= 2) {
      const unsigned more = __shfl_up_sync(~0U, tiles, back);
      if (lane >= back) tiles += more;
    }
    return {group + 1, end, before.row_tiles + static_cast<int>(tiles)};
  }

  static __device__ Totals after(const Totals& window, const Totals& before) {
    return {before.groups + warp_threads, __reduce_max_sync(~0U, window.rows),
            __reduce_max_sync(~0U, window.row_tiles)};
  }

  /// In the group that follows those passed, and ends at row `end`.
  __device__ __forceinline__ BlockWork locate(const ClusterSchedule& s, int end) const {
    const int cols = groups_.tile_cols.value();
    const int in_group = tile_ - passed_.row_tiles * cols;
    const int band = groups_.tile_cols.divide(in_group) / band_rows * band_rows;
    const auto in_band = static_cast<unsigned>(in_group - band * cols);
    const unsigned rows = min(band_rows, ceil_div(end - passed_.rows, tile_m) - band);
    const auto tile_col = static_cast<int>(in_band / rows),
               tile_row = static_cast<int>(in_band % rows);
    return {0,
            passed_.rows + (band + tile_row) * tile_m,
            tile_col * s.block_n,
            0,
            s.tiles.k_steps,
            1,
            -1,
            passed_.groups,
            end};
  }

  const Groups& groups_;
  int tile_, tiles_ = 0;
  Totals passed_;
};

/// Makes a loop's kernel one for grouped products.
template <class Loop>
struct Grouped : Loop {
  using Loop::Loop;

  static constexpr bool grouped = true;
};

}  // namespace gemm::hopper
