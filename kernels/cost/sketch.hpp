// A configuration as the cost model sees it, in the same terms for every kernel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "device/repack.hpp"
#include "device/tile_schedule.hpp"
#include "gemm/device.hpp"

namespace gemm::cost {

/// The kernels that it knows. After a change here, gemm_fit must run again.
enum class Model {
  wgmma_persistent,
  mma_small,
  mma_pipelined,
  fma_specialized,
  pipelined,
  skinny,
  wgmma_weights,
  mma_weights,
};
inline constexpr int models = 8;

/// A or B as the main kernel reads it.
struct Source {
  Source(const Storage& storage, bool is_k_major);

  bool k_major;
  int64_t alignment;  // the power of two that divides the distance between its rows
  double value_bytes, bytes;
};

/// What configurations have in common that get their operands in the same way.
struct Setting {
  explicit Setting(const Problem& p);
  Setting(const Problem& p, const Repack& repack);
  /// For a kernel that computes C's transpose.
  Setting& transpose();

  Source a, b;
  bool transposed = false;
  bool a_in_registers = false;
  int launches_before = 0;
  double copied_bytes = 0;  // that those read and write
};

/// How many blocks share an SM, of the `wanted` that its registers allow.
inline int blocks_that_fit(const Device& device, size_t shared_bytes, int wanted) {
  constexpr size_t reserved_per_block = 1024;
  const size_t fit = device.shared_per_sm / (shared_bytes + reserved_per_block);
  return std::clamp(static_cast<int>(fit), 1, wanted);
}

struct Sketch {
  int setting = 0;
  int id = 0;       // the kernel's own number for the compiled tile
  TileSize tile{};  // of a block
  int warps = 0;
  /// What one step needs of an SM: for arithmetic, and to bring the operands to its registers.
  float math_cycles = 0, operand_cycles = 0;
  int stages = 2;
  int resident = 1;  // blocks that an SM holds at once
  ClusterShape cluster = {};
  bool pingpong = false;
  bool any_layout = false;  // its code takes any alignment and transposes, and is longer
  bool flipped = false, shallow = false;  // as in PersistentConfig
  int band_rows = 8;

  // What cover() sets.
  int64_t rows = 0, cols = 0;  // of the blocks' tiles, in one matrix
  int64_t k_steps = 0;
  double cluster_tiles = 0;  // in the whole batch

  // What deal() sets. The floats are those of the busiest block.
  int splits = 1;
  int blocks = 0;
  int slots = 0;  // tiles of partial sums in the workspace
  float whole_tiles = 0, shared_steps = 0;
  size_t workspace_bytes = 0;

  float cost_us = 0;  // set by the ranking

  float steps() const {
    return whole_tiles *
               static_cast<float>(cluster.k == 1 ? k_steps : ceil_div(k_steps, cluster.k)) +
           shared_steps;
  }

  /// Counts the tiles and steps of the product that the kernel computes.
  void cover(int64_t m, int64_t n, int64_t k, int64_t batch) {
    rows = ceil_div(m, tile.m);
    cols = ceil_div(n, tile.n);
    k_steps = ceil_div(k, tile.k);
    join(cluster, batch);
  }

  /// Puts its blocks in such clusters, and returns `cluster_tiles`.
  double join(const ClusterShape& shape, int64_t batch) {
    // The sides of a cluster are powers of two.
    const auto across = [](int64_t tiles, int side) {
      return static_cast<double>((tiles + side - 1) >> __builtin_ctz(side));
    };
    cluster = shape;
    return cluster_tiles =
               across(rows, shape.m) * across(cols, shape.n) * static_cast<double>(batch);
  }

  /// Deals them out as make_schedule would, or fails where that would.
  bool deal(int max_workers, int parts = 1) {
    const auto shares = share_tiles(cluster_tiles, k_steps, max_workers, parts);
    if (!shares) return false;
    splits = parts;
    blocks = shares->workers * cluster.size();
    whole_tiles = static_cast<float>(ceil_div(shares->whole_tiles, shares->workers));
    shared_steps = static_cast<float>(shares->span);
    slots = shares->slots() * cluster.size();
    workspace_bytes = sizeof(float) * slots * tile.m * tile.n;
    return true;
  }
};

}  // namespace gemm::cost
