// Each block's first loads, worked out by the host.
//
// Until they are issued, every instruction and every line of parameters misses its cache, and
// nothing hides that. Finding a first tile on the device takes half a microsecond or more.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hopper/block_queue.hpp"

namespace gemm::hopper {

struct Opening {
  /// A whole Hopper chip's.
  static constexpr int most_blocks = 144;

  /// The first tiles have the lowest numbers, so their places fit a byte.
  struct alignas(8) OfBlock {
    uint8_t place[2];  // row and column, in the block's tiles
    uint8_t batch;
    uint8_t steps;  // one stage each; all 0 without an opening
    int first_step;
  };

  int stride;  // between steps
  /// For each operand: whether its first steps are fetched into L2 while the previous kernel ends.
  /// That pays only where no two tiles share it.
  bool prefetches[2];
  OfBlock blocks[most_blocks];
};

/// As many steps of each block's first piece of work as `stages` hold.
inline Opening plan_opening(const ClusterSchedule& schedule, int stages) {
  Opening opening{};
  const TileSchedule& tiles = schedule.tiles;
  opening.prefetches[0] = tiles.tile_cols == 1;
  opening.prefetches[1] = tiles.batch_tiles.value() == tiles.tile_cols;
  const auto byte = [](int value) { return static_cast<uint8_t>(value); };
  for (int block = 0; block < schedule.tiles.workers * schedule.cluster.size(); ++block) {
    const BlockWork work = BlockQueue(schedule, block).first(schedule);
    opening.stride = work.stride;
    opening.blocks[block] = {{byte(work.row / schedule.block_m), byte(work.col / schedule.block_n)},
                             byte(work.batch),
                             byte(std::min(work.steps, stages)),
                             work.first_step};
  }
  return opening;
}

}  // namespace gemm::hopper
