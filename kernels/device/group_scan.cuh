// Finds the group of a tile of rows from the offsets, as a kernel goes. A whole warp calls it, and
// each lane looks at one of 32 groups.
//
// An offset counts as at least the one before it and at most the number of rows, so no offsets can
// lead outside the operands.
#pragma once

#include "device/barrier.cuh"

namespace gemm {

struct GroupEnds {
  const int32_t* ends;
  int count, rows;
};

template <int tile_m>
class GroupScan {
 public:
  /// Of the first so many groups.
  struct Totals {
    int groups = 0, rows = 0, row_tiles = 0;
  };

  __device__ explicit GroupScan(const GroupEnds& groups) : groups_(groups) {
    // Each window would otherwise wait for memory in its turn.
    const int ahead = lane_index() * warp_threads;
    if (ahead < groups.count) asm volatile("prefetch.global.L1 [%0];" ::"l"(groups.ends + ahead));
  }

  __device__ int count_row_tiles() const {
    Totals all;
    while (all.groups < groups_.count) all = after(look(all), all);
    return all.row_tiles;
  }

  /// Passes the groups before that of `row_tile`, which must not be less than the last one sought.
  /// If there is such a tile, it calls `found` with the row at which its group ends.
  template <class Found>
  __device__ __forceinline__ bool seek(int row_tile, const Found& found) {
#pragma unroll 1
    while (passed_.groups < groups_.count) {
      const Totals with_own = look(passed_);
      const bool earlier = with_own.row_tiles <= row_tile;
      const int count = __popc(__ballot_sync(~0U, earlier));
      passed_ = {passed_.groups + count,
                 __reduce_max_sync(~0U, earlier ? with_own.rows : passed_.rows),
                 __reduce_max_sync(~0U, earlier ? with_own.row_tiles : passed_.row_tiles)};
      if (count == warp_threads) continue;
      found(__reduce_min_sync(~0U, earlier ? INT32_MAX : with_own.rows));
      return true;
    }
    return false;
  }

  __device__ const Totals& passed() const { return passed_; }

 private:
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

  const GroupEnds& groups_;
  Totals passed_;
};

}  // namespace gemm
