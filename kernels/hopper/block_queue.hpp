// A block's place in its cluster, and its share of the work that a TileSchedule gives the cluster.
//
// Blocks that split a tile's K evenly can take its steps in turn, not a range each. At any moment
// they then read neighbouring addresses, which memory serves faster.
#pragma once

#include "device/tile_schedule.hpp"

namespace gemm::hopper {

struct ClusterSchedule {
  ClusterSchedule() = default;
  /// `splits` is what make_schedule was given, or 1 for each cluster to take a range of K.
  ClusterSchedule(const TileSchedule& schedule, const ClusterShape& shape, int splits,
                  bool pair_tiles)
      : tiles(schedule),
        cluster(shape),
        blocks(shape.size()),
        rows(shape.m),
        parts(std::max(splits, shape.k)),
        split_tiles(pair_tiles ? schedule.shared_tiles : 1),
        block_m(schedule.size.m / shape.m),
        block_n(schedule.size.n / shape.n) {}

  TileSchedule tiles;
  ClusterShape cluster;
  Divisor blocks, rows;  // of a cluster
  Divisor parts;         // that take the steps in turn, or 1
  Divisor split_tiles;   // that are split evenly among clusters, or 1
  int block_m, block_n;
};

/// `steps` steps of the block's tile, `stride` apart. Its first sum is at `row` and `col`.
struct BlockWork {
  int batch, row, col;
  int first_step, steps, stride;
  int slot;                      // as in Work
  int group = 0, group_end = 0;  // from a GroupQueue: its B, and the row at which its rows end
};

/// Every other tile of a block runs backwards along K, starting with what the last one left in L2.
struct StepOrder {
  GEMM_HOST_DEVICE StepOrder(const BlockWork& work, bool backwards)
      : stride(backwards ? -work.stride : work.stride),
        first(work.first_step - (backwards ? stride * (work.steps - 1) : 0)) {}

  int stride, first;
};

class BlockQueue {
 public:
  /// A kernel that never splits K says so, and its first load comes that much sooner.
  GEMM_HOST_DEVICE BlockQueue(const ClusterSchedule& s, int block, bool may_split = true)
      : BlockQueue(s, block, s.blocks.divide(block), may_split) {}

  GEMM_HOST_DEVICE bool empty(const ClusterSchedule& s) const { return queue_.empty(s.tiles); }

  GEMM_HOST_DEVICE bool next(const ClusterSchedule& s, BlockWork& own) {
    Work work{};
    if (!queue_.next(s.tiles, work)) return false;
    own = share_of(s, work);
    return true;
  }

  /// In place of the first next(), for no block's queue starts empty.
  GEMM_HOST_DEVICE BlockWork first(const ClusterSchedule& s) {
    if (!may_split_) return share_of(s, queue_.next_whole(s.tiles));
    Work work{};
    queue_.next(s.tiles, work);
    return share_of(s, work);
  }

  int rank, col, row;

 private:
  GEMM_HOST_DEVICE BlockWork share_of(const ClusterSchedule& s, const Work& work) const {
    const TilePlace place = s.tiles.locate(work.tile);
    BlockWork own = {place.batch,
                     place.row * s.tiles.size.m + row * s.block_m,
                     place.col * s.tiles.size.n + col * s.block_n,
                     work.k_begin,
                     work.k_end - work.k_begin,
                     1,
                     work.slot};
    if (may_split_ && s.parts.value() > 1 && (s.cluster.k > 1 || work.slot >= 0)) {
      own.first_step = s.cluster.k > 1 ? rank : s.tiles.span.divide(work.k_begin);
      own.stride = s.parts.value();
      own.steps = s.parts.divide(s.tiles.k_steps - own.first_step + own.stride - 1);
    }
    return own;
  }

  GEMM_HOST_DEVICE BlockQueue(const ClusterSchedule& s, int block, int worker, bool may_split)
      : rank(block - worker * s.blocks.value()),
        col(may_split && s.cluster.k > 1 ? 0 : s.rows.divide(rank)),
        row(may_split && s.cluster.k > 1 ? 0 : rank - col * s.cluster.m),
        may_split_(may_split),
        queue_(s.tiles, worker, may_split ? sharer(s, worker) : INT32_MAX) {}

  /// Neighbouring workers take the same part of different tiles, so that they share operands.
  static GEMM_HOST_DEVICE int sharer(const ClusterSchedule& s, int worker) {
    if (s.split_tiles.value() == 1 || worker >= s.tiles.shared_workers) return worker;
    const int part = s.split_tiles.divide(worker);
    return (worker - part * s.split_tiles.value()) * s.parts.value() + part;
  }

  bool may_split_;
  WorkQueue queue_;
};

}  // namespace gemm::hopper
