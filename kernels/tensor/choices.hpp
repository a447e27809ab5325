// The ways in which a compiled tile can run a problem, each with its estimated time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "device/tile_schedule.hpp"
#include "gemm/device.hpp"
#include "gemm/problem.hpp"
#include "tensor/tile_shape.hpp"

namespace gemm::tensor {

struct Choice {
  std::string config;
  double cost_us = 0;
  int shared_bytes = 0;
};

/// For mma_small, which splits K over a cluster.
struct ClusterChoice : Choice {
  int splits = 1;                         // blocks that share a tile's K
  int64_t split_depth = 0;                // values of K for each of them, in whole steps
  bool cache_a = false, cache_b = false;  // whether the operand passes through L1
};

/// For mma_pipelined, which splits the K of its last wave through the workspace.
struct ScheduleChoice : Choice {
  TileSchedule schedule;
};

std::vector<ClusterChoice> cluster_choices(const Problem& problem, const Device& device,
                                           const TileShape& tile);
std::vector<ScheduleChoice> schedule_choices(const Problem& problem, const Device& device,
                                             const TileShape& tile);

/// A single row or column is read along whichever of its two strides is contiguous.
Problem with_contiguous_vectors(Problem problem);

/// Why mma_small's 32-bit indices and three-dimensional grid cannot hold the problem, or nothing.
std::string exceeds_small_limits(const Problem& problem);

/// Such as "128x128x64".
std::string tile_name(const TileShape& tile, Types types);

}  // namespace gemm::tensor
