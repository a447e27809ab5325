#include "hopper/persistent_plan.hpp"

#include <algorithm>

#include "hopper/tensor_map.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

/// TMA writes whole 16-byte pieces, so a row that ends inside one is stored by the warps.
bool has_whole_vectors(const Storage& s) {
  return s.rows_aligned(16) && s.cols * size_of(s.element) % 16 == 0;
}

/// Whether a step of K can end inside a cache line.
bool steps_share_lines(const Route& route) {
  const auto straddles = [](const RepackedOperand& o) {
    return o.k_major() && !o.result.rows_aligned(row_bytes);
  };
  return straddles(route.repack.a) || straddles(route.repack.b);
}

}  // namespace

bool can_fuse(const Problem& p) {
  const bool bias_in_pairs =
      !facts_of(p.epilogue).has_bias || (p.align_bias % 4 == 0 && p.bias().cols % 2 == 0);
  return stages_outputs(p) && has_whole_vectors(p.c()) && has_whole_vectors(p.d()) &&
         within_tma_range(p.d()) && bias_in_pairs;
}

bool tma_can_store(const Storage& output) {
  return size_of(output.element) > 1 && has_whole_vectors(output);
}

bool l2_can_add(const Problem& p) { return !p.has_d() && tma_can_store(p.c()); }

int stages_per_step(Types types) { return types == Types::f32_split ? bf16_parts : 1; }

int step_elements(Types types) {
  return types == Types::f32_split ? split_block : row_bytes / size_of(input_element(types));
}

PersistentConfig PersistentConfig::cooperative() const {
  PersistentConfig config = *this;
  config.pingpong = false;
  config.staging_bytes *= 2;
  --config.stages;
  return config;
}

int PersistentConfig::stagger(Types types) const {
  if (!may_stagger(tile_m, tile_n) || cluster.k > 1) return 0;
  return std::min(3, (stages - 1) / stages_per_step(types));
}

bool PersistentConfig::pairs_tiles() const {
  return splits > 1 && cluster.size() == 1 && !steps_share_lines(route);
}

// Clusters that took the steps in turn would drift apart, and read a shared line from memory twice.
ClusterSchedule PersistentConfig::cluster_schedule() const {
  return {schedule, cluster, steps_share_lines(route) ? 1 : splits, pairs_tiles()};
}

bool PersistentConfig::stores_by_tma(const Problem& problem) const {
  return schedule.whole_tiles > 0 && tma_can_store(problem.d());
}

Stores PersistentConfig::stores(const Problem& problem, bool reads_c) const {
  if (pingpong) return Stores::pingpong;
  if (problem.has_d() || (reads_c && (can_fuse(problem) || !stages_outputs(problem))))
    return Stores::fused;
  const bool plain =
      !reads_c && stores_by_tma(problem) && cluster.k == 1 && schedule.shared_tiles == 0;
  return plain ? Stores::plain : Stores::general;
}

std::string PersistentConfig::name() const {
  std::string text = std::to_string(tile_m) + 'x' + std::to_string(tile_n) + route.suffix;
  if (fast_accum) text += "_fast";
  if (pingpong) text += "_pingpong";
  if (cluster.sharers() > 1)
    text += "_share" + std::to_string(cluster.m) + 'x' + std::to_string(cluster.n);
  if (cluster.k > 1) text += "_cluster" + std::to_string(cluster.k);
  text += split_suffix(splits);
  if (flipped) text += "_flip";
  if (shallow) text += "_stages" + std::to_string(stages);
  return text;
}

}  // namespace gemm::hopper
