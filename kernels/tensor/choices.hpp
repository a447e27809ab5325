// The ways in which a compiled tile can run a problem.
#pragma once

#include <cstdint>
#include <string>

#include "cost/ranking.hpp"
#include "tensor/tile_shape.hpp"

namespace gemm::tensor {

/// Values of K in one step. FP8 is widened to 16 bits in shared memory.
int step_depth(const TileShape& tile, Types types);

/// The leanest code that takes the problem.
Fit fit_of(const Problem& problem);

/// For mma_small, which splits K over a cluster.
struct ClusterChoice {
  ClusterChoice(const Problem& problem, const TileShape& tile, int parts);

  int splits;             // blocks that share a tile's K
  int64_t split_depth;    // values of K for each of them, in whole steps
  bool cache_a, cache_b;  // whether the operand passes through L1
  int shared_bytes;
};

/// Adds each split that fits, as the sketch's `cluster.k`.
void add_cluster_splits(cost::Ranking& ranking, const Problem& problem, const Device& device,
                        const TileShape& tile, int id);

/// For mma_pipelined, which splits the K of its last wave through the workspace.
void add_schedules(cost::Ranking& ranking, const Problem& problem, const Device& device,
                   const TileShape& tile);
TileSchedule schedule_of(const cost::Sketch& sketch, const Problem& problem, const Device& device);

/// A single row or column is read along whichever of its two strides is contiguous.
Problem with_contiguous_vectors(Problem problem);

/// Why mma_small's 32-bit indices and three-dimensional grid cannot hold the problem, or nothing.
std::string exceeds_small_limits(const Problem& problem);

}  // namespace gemm::tensor
