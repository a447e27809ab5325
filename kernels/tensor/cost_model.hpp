// How long a warp-level kernel takes from event to event, with a cold L2.
#pragma once

#include "tensor/choices.hpp"

namespace gemm::tensor {

/// Values of K in one step. FP8 is widened to 16 bits in shared memory.
constexpr int step_depth(const TileShape& tile, Types types) {
  return tile.k_bytes / (types == Types::tf32 ? 4 : 2);
}

int64_t tile_count(const Problem& problem, const TileShape& tile);

/// How many blocks an SM's shared memory and registers hold at once.
int resident_blocks(const Device& device, const TileShape& tile, int shared_bytes);

double estimate_us(const Problem& problem, const Device& device, const TileShape& tile,
                   const ClusterChoice& choice);
double estimate_us(const Problem& problem, const Device& device, const TileShape& tile,
                   const ScheduleChoice& choice);

}  // namespace gemm::tensor
