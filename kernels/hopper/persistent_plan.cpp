#include "hopper/persistent_plan.hpp"

#include <algorithm>
#include <utility>

#include "hopper/shared_layout.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

/// Rows of tiles in a band. A wave that covers about a square reads the least; but if all of B
/// stays in L2 anyway, C is written fastest row by row.
int band_rows(const Storage& b, int tile_m, const Device& device) {
  constexpr int square_rows = 2048;
  const bool b_stays =
      static_cast<size_t>(b.rows * b.cols * size_of(b.element)) <= device.l2_bytes / 8;
  return b_stays ? 1 : square_rows / tile_m;
}

Repacking to_k_major(const Storage& storage, bool k_major) {
  return k_major ? align_if_needed(storage) : Repacking::transpose;
}

/// TF32 takes one operand in any layout, through registers; the other must be K-major.
std::vector<Route> tf32_routes(const Problem& p) {
  const Repacking a_as_is = align_if_needed(p.a());
  const Repacking b_as_is = align_if_needed(p.b());
  const Repacking a_k_major = to_k_major(p.a(), !p.trans_a);
  const Repacking b_k_major = to_k_major(p.b(), p.trans_b);
  std::vector<Route> found = {{plan_repack(p, a_k_major, b_k_major)}};
  if (p.trans_a) found.push_back({plan_repack(p, a_as_is, b_k_major), false, true, "_rega"});
  if (!p.trans_b) found.push_back({plan_repack(p, a_k_major, b_as_is), true, true, "_regb"});
  return found;
}

int epilogue_bytes(const Problem& p, const Variant& tile, const ClusterShape& cluster, int splits) {
  if (cluster.k > 1) {
    return round_up(tile.tile_m, cluster.k) * (tile.tile_n + exchange_padding) *
           static_cast<int>(sizeof(float));
  }
  const bool stages_outputs = size_of(output_element(p.types)) == 2 || splits != 1;
  return stages_outputs ? tile.tile_m / 16 * staging_bytes_per_warp : 0;
}

/// The most steps that any block takes.
int64_t longest_queue(const PersistentConfig& c) {
  const TileSchedule& s = c.schedule;
  return int64_t{ceil_div(s.whole_tiles, s.workers)} * ceil_div(s.k_steps, c.cluster.k) +
         (s.shared_tiles > 0 ? s.span.value() : 0);
}

/// Lists the configurations of one route and one compiled tile.
class Enumeration {
 public:
  Enumeration(const Problem& problem, const Device& device, const Route& route, const Variant& tile,
              size_t variant, std::vector<PersistentConfig>& found)
      : problem_(problem),
        device_(device),
        route_(route),
        tile_(tile),
        variant_(variant),
        found_(found) {
    if (route.transposed) std::swap(problem_.m, problem_.n);
  }

  void run() {
    const int64_t rows = ceil_div(problem_.m, tile_.tile_m);
    const int64_t cols = ceil_div(problem_.n, tile_.tile_n);
    for (const ClusterShape cluster :
         {ClusterShape{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}}) {
      if (cluster.m <= rows && cluster.n <= cols) add_with_splits(cluster);
    }
    if (tile_.tile_m * tile_.tile_n > max_cluster_split_outputs) return;
    for (const int blocks : {2, 3, 4, 6, 8}) add_cluster_split(blocks);
  }

 private:
  std::optional<TileSchedule> schedule(const ClusterShape& cluster, int splits) const {
    const TileSize size{tile_.tile_m * cluster.m, tile_.tile_n * cluster.n,
                        step_elements(problem_.types)};
    return make_schedule(problem_, size, device_.resident_clusters[cluster.size()], splits,
                         band_rows(route_.second().result, size.m, device_));
  }

  void add_with_splits(const ClusterShape& cluster) {
    const auto whole = schedule(cluster, 1);
    if (!whole) return;
    add(cluster, 1, *whole);
    const int workers = device_.resident_clusters[cluster.size()];
    const int last_wave = whole->whole_tiles % workers;
    if (last_wave == 0) return;
    for (int most = std::min(workers / last_wave, whole->k_steps); most >= 2; most /= 2) {
      const int splits = ceil_div(whole->k_steps, ceil_div(whole->k_steps, most));
      if (const auto split = schedule(cluster, splits)) add(cluster, splits, *split);
    }
    // With many parts to a tile, an even split already keeps nearly every worker busy.
    if (workers / last_wave >= 4 || workers % last_wave == 0) return;
    if (const auto streamed = schedule(cluster, TileSchedule::stream_k))
      add(cluster, TileSchedule::stream_k, *streamed);
  }

  /// Each cluster takes exactly one tile, and each of its blocks at least one step.
  void add_cluster_split(int blocks) {
    const ClusterShape cluster{1, 1, blocks};
    const auto whole = schedule(cluster, 1);
    if (!whole || whole->whole_tiles != whole->workers) return;
    if (ceil_div(whole->k_steps, blocks) * (blocks - 1) < whole->k_steps) add(cluster, 1, *whole);
  }

  void add(const ClusterShape& cluster, int splits, const TileSchedule& schedule) {
    PersistentConfig config{route_,
                            variant_,
                            tile_.tile_m,
                            tile_.tile_n,
                            cluster,
                            splits,
                            schedule,
                            0,
                            false,
                            epilogue_bytes(problem_, tile_, cluster, splits),
                            0};
    const int stage_bytes = (tile_.tile_m + tile_.tile_n) * row_bytes;
    const int other_bytes = fixed_shared_bytes + config.epilogue_bytes;
    const int fit = std::min(
        max_stages, (static_cast<int>(device_.shared_per_block) - other_bytes) / stage_bytes);
    const int least = stages_per_step(problem_.types) + 1;
    if (fit < least) return;
    const auto add_with_stages = [&](int stages) {
      config.stages = stages;
      config.shared_bytes = other_bytes + stages * stage_bytes;
      found_.push_back(config);
    };
    const auto deepest =
        static_cast<int>(std::clamp<int64_t>(longest_queue(config) * (least - 1), least, fit));
    add_with_stages(deepest);
    config.shallow = true;
    if (deepest / 2 >= std::max(4, least) && cluster.m * cluster.n == 1)
      add_with_stages(deepest / 2);
  }

  Problem problem_;
  const Device& device_;
  const Route& route_;
  const Variant& tile_;
  size_t variant_;
  std::vector<PersistentConfig>& found_;
};

}  // namespace

int stages_per_step(Types types) { return types == Types::f32_split ? split_parts : 1; }

int step_elements(Types types) {
  return types == Types::f32_split ? split_block : row_bytes / size_of(input_element(types));
}

std::vector<Route> routes(const Problem& p) {
  if (p.types == Types::tf32) return tf32_routes(p);
  if (p.types == Types::f32_split) return {{plan_repack(p, Repacking::split, Repacking::split)}};
  if (p.types == Types::e4m3) {
    return {{plan_repack(p, to_k_major(p.a(), !p.trans_a), to_k_major(p.b(), p.trans_b))}};
  }
  return {{plan_repack(p, align_if_needed(p.a()), align_if_needed(p.b()))}};
}

std::string PersistentConfig::name() const {
  std::string text = std::to_string(tile_m) + 'x' + std::to_string(tile_n) + route.suffix;
  if (cluster.m * cluster.n > 1)
    text += "_share" + std::to_string(cluster.m) + 'x' + std::to_string(cluster.n);
  if (cluster.k > 1) text += "_cluster" + std::to_string(cluster.k);
  if (splits == TileSchedule::stream_k) text += "_stream";
  if (splits > 1) text += "_split" + std::to_string(splits);
  if (shallow) text += "_stages" + std::to_string(stages);
  return text;
}

std::vector<PersistentConfig> persistent_configs(const Problem& problem, const Device& device,
                                                 const std::vector<Variant>& variants) {
  std::vector<PersistentConfig> found;
  for (const Route& route : routes(problem)) {
    if (tma_obstacle(problem, route.repack) != nullptr) continue;
    for (size_t i = 0; i < variants.size(); ++i) {
      if (variants[i].a_in_registers != route.a_in_registers) continue;
      Enumeration(problem, device, route, variants[i], i, found).run();
    }
  }
  return found;
}

}  // namespace gemm::hopper
