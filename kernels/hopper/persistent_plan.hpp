// The configurations of wgmma_persistent for a problem. Host code, with no CUDA call.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "cost/ranking.hpp"
#include "hopper/block_queue.hpp"
#include "hopper/route.hpp"
#include "hopper/shared_layout.hpp"
#include "hopper/stores.hpp"

namespace gemm::hopper {

/// A compiled kernel.
struct Variant {
  int tile_m, tile_n;
  bool a_in_registers;
  bool follows_scan = false;
  ScaleUse scale_use = ScaleUse::none;
  bool fast_accum = false;
  bool grouped = false;
  bool pingpongs = false;
};

struct PersistentConfig {
  Route route;
  size_t variant;  // its index
  int tile_m, tile_n;
  ClusterShape cluster;
  int splits;  // as make_schedule takes it
  TileSchedule schedule;
  bool flipped = false;  // its tiles go in the other order than usual
  int stages = 0, stage_bytes = 0;
  bool shallow = false;       // fewer stages than would fit
  int staging_bytes = 0;      // after the stages
  bool prefetches_c = false;  // if L2 adds to it
  int scale_bytes = 0;        // after the barriers, for each stage
  bool fast_accum = false;
  bool pingpong = false;
  bool overlaps_previous = false;  // its blocks start as those of the previous kernel end

  /// In place of ping-pong, for a launch that reads C.
  PersistentConfig cooperative() const;

  /// The steps by which the first consumer warpgroup gets ahead at the end.
  int stagger(Types types) const;
  /// Consumers that trade registers get them only when the opening ends, so it is then short.
  int opening_steps() const {
    return trades_registers(tile_m, round_up(tile_n, 64)) ? std::min(2, stages) : stages;
  }
  int barrier_offset() const { return stages * stage_bytes + staging_bytes; }
  size_t shared_bytes() const {
    return barrier_offset() + std::max(fixed_shared_bytes, first_scale_byte + stages * scale_bytes);
  }
  /// Whether neighbouring blocks take the same part of K of two tiles, and not two parts of one.
  bool pairs_tiles() const;
  ClusterSchedule cluster_schedule() const;
  bool stores_by_tma(const Problem& problem) const;
  /// The kernel that runs it.
  Stores stores(const Problem& problem, bool reads_c) const;
  std::string name() const;
};

/// An FP8 output leaves straight from the registers, and TMA writes whole pieces of 16 bytes.
bool tma_can_store(const Storage& output);

/// Whether Stores::fused can take it.
bool can_fuse(const Problem& problem);

/// Whether a beta of 1 is left to L2, which adds the rounded outputs to C.
bool l2_can_add(const Problem& problem);

/// Whether the kernel itself reads C, if a beta other than 0 is the usual 1.
inline bool expects_to_read_c(const Problem& p) { return p.adds_c && !l2_can_add(p); }

/// The most stages that one step takes, and the elements of K in it.
int stages_per_step(Types types);
int step_elements(Types types);

/// `prepare` gives the launch of a configuration.
Offer persistent_offer(
    const Problem& problem, const Device& device, cost::Limit limit,
    const std::vector<Variant>& variants,
    const std::function<std::function<Plan()>(const PersistentConfig&)>& prepare);

}  // namespace gemm::hopper
