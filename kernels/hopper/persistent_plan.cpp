#include "hopper/persistent_plan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "hopper/opening.hpp"
#include "hopper/persistent_cost.hpp"
#include "hopper/shared_layout.hpp"
#include "hopper/tensor_map.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

/// Whether tiles go row by row, and not down the columns of bands. Neighbouring blocks then share
/// their A, and not their B; in a lone wave they should share the larger. With more waves, C is
/// written fastest by rows, which pays if all of B stays in L2.
bool goes_by_rows(const Storage& b, const TileSize& size, bool one_wave, const Device& device) {
  if (one_wave) return size.m > size.n;
  return static_cast<size_t>(b.rows * b.cols * size_of(b.element)) <= device.l2_bytes / 8;
}

/// What reduce_in_cluster needs of the stages' memory: the other blocks' sums of each owned warp.
int inbox_bytes(const Variant& tile, int blocks) {
  return ceil_div(tile.tile_m / 16, blocks) * (blocks - 1) * 16 * tile.tile_n *
         static_cast<int>(sizeof(float));
}

/// TMA writes whole 16-byte pieces, so a row that ends inside one is stored by the warps.
bool has_whole_vectors(const Storage& s) {
  return s.rows_aligned(16) && s.cols * size_of(s.element) % 16 == 0;
}

/// An FP8 output leaves straight from the registers.
bool tma_can_store(const Storage& s) { return size_of(s.element) > 1 && has_whole_vectors(s); }

/// Whether a step of K can end inside a cache line.
bool steps_share_lines(const Route& route) {
  const auto straddles = [](const RepackedOperand& o) {
    return o.k_major() && !o.result.rows_aligned(row_bytes);
  };
  return straddles(route.repack.a) || straddles(route.repack.b);
}

/// The rows of tiles to expect, since the groups' sizes are not known: each group that has any
/// rows ends half a tile short.
int64_t expected_row_tiles(const Problem& p, int tile_m) {
  const auto rows = static_cast<double>(p.m), groups = static_cast<double>(p.groups);
  const double filled = groups * (1 - std::pow(1 - 1 / groups, rows));
  return static_cast<int64_t>(std::ceil(std::max(filled, rows / tile_m + (filled - 1) / 2)));
}

bool serves(const Variant& variant, const Route& route, const Problem& p) {
  const ScaleUse use = route.scale_use(p);
  // One kernel of fast accumulation serves with scales and without.
  const bool scales_fit =
      variant.fast_accum ? p.fast_accum && !in_each_step(use) : variant.scale_use == use;
  return scales_fit && variant.grouped == (p.groups != 0) &&
         variant.a_in_registers == route.a_in_registers &&
         variant.follows_scan == route.repack.scans;
}

using Visit = std::function<void(const PersistentConfig&)>;

/// Lists the configurations of one route and one compiled tile.
class Enumeration {
 public:
  Enumeration(const Problem& problem, const Device& device, const Route& route, const Variant& tile,
              size_t variant)
      : problem_(problem), device_(device), route_(route), tile_(tile), variant_(variant) {
    // L2 adds slowly to lines that it lacks. With a small C, a prefetch costs more than it saves.
    prefetches_c_ = problem.c().bytes() > static_cast<double>(device.l2_bytes) / 2;
    aligned_c_ = tma_can_store(problem.c());
    memory_us_ = (problem.a().bytes() + problem.b().bytes() + problem.d().bytes()) /
                 device.memory_gbps / 1e3;
    may_pingpong_ = tile.pingpongs && can_fuse(problem) && !expects_to_read_c(problem);
    if (route.transposed) std::swap(problem_.m, problem_.n);
    if (tile.grouped) problem_.m = expected_row_tiles(problem, tile.tile_m) * tile.tile_m;
    const bool trims = stages_outputs(problem) && may_trim(tile.scale_use);
    // A transposed box of D takes 16 columns of outputs.
    const int step =
        route.transposed && facts_of(problem.epilogue).gated ? 2 * width_step : width_step;
    for (int trim = 0; trim <= (trims ? max_trim : 0); trim += step) {
      const TileCost cost(route, tile, tile.tile_n - trim, problem, device);
      widths_.push_back({tile.tile_n - trim, cost, cost.least_us()});
      least_us_ = std::min(least_us_, widths_.back().least_us);
    }
  }

  double least_us() const { return least_us_; }

  /// Leaves out what cannot come down to `ceiling_us`, which `visit` may lower.
  void run(const double& ceiling_us, const Visit& visit) const {
    const auto for_widths = [&](const ClusterShape& cluster, const auto& action) {
      const auto [for_waves, for_tiles] = narrowest(cluster);
      for (size_t i = widths_.size(); i-- > 0;) {
        if ((i == 0 || i == for_waves || i == for_tiles) && widths_[i].least_us <= ceiling_us)
          action(widths_[i]);
      }
    };
    const int64_t rows = ceil_div(problem_.m, tile_.tile_m);
    const int64_t cols = ceil_div(problem_.n, tile_.tile_n);
    for (const ClusterShape cluster :
         {ClusterShape{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}}) {
      if (cluster.m > rows || (tile_.grouped && cluster.size() > 1)) continue;
      for_widths(cluster, [&](const Width& width) {
        if (cluster.n <= ceil_div(problem_.n, width.columns))
          add_with_splits(width, cluster, ceiling_us, visit);
      });
    }
    // A cluster split deals out warps, but StagedStore transposes with whole warpgroups.
    if (tile_.grouped || !may_add_parts() || (route_.transposed && stages_outputs(problem_)))
      return;
    for (const int blocks : {2, 3, 4, 6, 8}) {
      if (rows * cols > device_.resident_clusters[blocks]) continue;
      const ClusterShape cluster{1, 1, blocks};
      for_widths(cluster, [&](const Width& width) { add_cluster_split(width, cluster, visit); });
    }
  }

 private:
  struct Width {
    int columns;
    TileCost cost;
    double least_us;
  };

  /// Parts of K are added in FP32.
  bool may_add_parts() const { return problem_.output() != Element::i32; }

  double count_tiles(const Width& width, const ClusterShape& cluster) const {
    return static_cast<double>(ceil_div(problem_.m, tile_.tile_m * cluster.m) * problem_.batch) *
           static_cast<double>(ceil_div(problem_.n, width.columns * cluster.n));
  }

  /// Each block that shares a K-major tile loads whole groups of 8 of its rows. Any other tile
  /// comes in whole boxes.
  int stage_bytes(const Width& width, const ClusterShape& cluster) const {
    const int loaded =
        route_.second().k_major() ? round_up(width.columns, 8 * cluster.m) : tile_.tile_n;
    return (tile_.tile_m + loaded) * row_bytes;
  }

  int stages_that_fit(int stage_bytes, int staging_bytes) const {
    const int room =
        static_cast<int>(device_.shared_per_block) - fixed_shared_bytes - staging_bytes;
    return std::min(
        {max_stages, room / stage_bytes,
         (room + fixed_shared_bytes - first_scale_byte) / (stage_bytes + scale_bytes())});
  }

  int scale_bytes() const { return in_each_step(tile_.scale_use) ? stage_scale_bytes : 0; }

  /// The indices of the narrowest widths that need no more waves than the compiled one, and no more
  /// tiles.
  std::pair<size_t, size_t> narrowest(const ClusterShape& cluster) const {
    const int workers = std::max(1, device_.resident_clusters[cluster.size()]);
    const auto tiles = [&](size_t i) { return count_tiles(widths_[i], cluster); };
    const double full = tiles(0), room = std::ceil(full / workers) * workers;
    std::pair<size_t, size_t> found;
    for (size_t i = 1; i < widths_.size() && tiles(i) <= room; ++i) {
      found = {i, tiles(i) == full ? i : found.second};
    }
    return found;
  }

  std::optional<TileSchedule> schedule(int width, const ClusterShape& cluster, int splits,
                                       bool flipped = false) const {
    const TileSize size{tile_.tile_m * cluster.m, width * cluster.n, step_elements(problem_.types)};
    const int workers = device_.resident_clusters[cluster.size()];
    const bool one_wave =
        ceil_div(problem_.m, size.m) <= workers / ceil_div(problem_.n, size.n) / problem_.batch;
    const bool by_rows = goes_by_rows(route_.second().result, size, one_wave, device_) != flipped;
    // A wave that covers about a square reads the least.
    constexpr int square_rows = 2048;
    return make_schedule(problem_, size, workers, splits, by_rows ? 1 : square_rows / size.m);
  }

  /// Any groups may come, so there are workers for the most tiles that they can have.
  void add_grouped(const Width& width, const ClusterShape& cluster, TileSchedule expected,
                   const Visit& visit) const {
    const int64_t rows = route_.first().lines();
    const int64_t most = std::min(rows, rows / tile_.tile_m + problem_.groups) * expected.tile_cols;
    if (most > int64_t{1} << 30) return;
    expected.workers =
        static_cast<int>(std::min<int64_t>(most, device_.resident_clusters[cluster.size()]));
    add(visit, width, cluster, 1, expected);
    add_pingpong(visit, width, cluster, expected);
  }

  void add_whole(const Width& width, const ClusterShape& cluster, const TileSchedule& whole,
                 const Visit& visit) const {
    add(visit, width, cluster, 1, whole);
    add_pingpong(visit, width, cluster, whole);
    if (cluster.size() == 1 && waves(whole) == 1 && problem_.m > tile_.tile_m &&
        problem_.n > width.columns) {
      if (const auto flipped = schedule(width.columns, cluster, 1, true))
        add(visit, width, cluster, 1, *flipped, true);
    }
  }

  void add_with_splits(const Width& width, const ClusterShape& cluster, const double& ceiling_us,
                       const Visit& visit) const {
    const int workers = device_.resident_clusters[cluster.size()];
    const int most_stages = stages_that_fit(stage_bytes(width, cluster), 0);
    if (workers < 1 || most_stages < 2) return;
    const TileCost::Bounds least_us =
        width.cost.least_us(cluster, count_tiles(width, cluster), most_stages);
    if (std::min(least_us.whole, least_us.split) > ceiling_us) return;

    const auto whole = schedule(width.columns, cluster, 1);
    if (!whole) return;
    if (tile_.grouped) return add_grouped(width, cluster, *whole, visit);
    if (least_us.whole <= ceiling_us) add_whole(width, cluster, *whole, visit);
    const int last_wave = whole->whole_tiles % workers;
    if (last_wave == 0 || !may_add_parts() || least_us.split > ceiling_us) return;
    for (int most = std::min(workers / last_wave, whole->k_steps); most >= 2; most /= 2) {
      const int splits = ceil_div(whole->k_steps, ceil_div(whole->k_steps, most));
      if (const auto split = schedule(width.columns, cluster, splits))
        add(visit, width, cluster, splits, *split);
    }
    // With many parts to a tile, an even split already keeps nearly every worker busy.
    if (workers / last_wave >= 4 || workers % last_wave == 0) return;
    if (const auto streamed = schedule(width.columns, cluster, TileSchedule::stream_k))
      add(visit, width, cluster, TileSchedule::stream_k, *streamed);
  }

  /// Each cluster takes exactly one tile, and each of its blocks at least one step.
  void add_cluster_split(const Width& width, const ClusterShape& cluster,
                         const Visit& visit) const {
    const auto whole = schedule(width.columns, cluster, 1);
    if (!whole || whole->whole_tiles != whole->workers) return;
    if (cluster.k <= whole->k_steps) add(visit, width, cluster, 1, *whole);
  }

  /// Overlapping the previous kernel saves about 0.7 us. But blocks then go wherever an SM comes
  /// free: unevenly over the chip, and apart from the neighbours that load what they load. Where
  /// memory is the limit that costs up to a quarter, unless clusters fill the GPU.
  void list(const Visit& visit, const Width& width, PersistentConfig& config) const {
    config.cost_us = width.cost.estimate_us(config);
    const int blocks = config.schedule.workers * config.cluster.size();
    config.overlaps_previous = route_.repack.any() || 2 * memory_us_ < config.cost_us ||
                               (config.cluster.size() > 1 && 10 * blocks >= 9 * device_.sm_count);
    visit(config);
  }

  /// Of the clusters, only a pair that shares its A ever gains.
  void add_pingpong(const Visit& visit, const Width& width, const ClusterShape& cluster,
                    const TileSchedule& schedule) const {
    if (!may_pingpong_ || waves(schedule) < 2 || cluster.m > 1 || cluster.n > 2) return;
    PersistentConfig config{route_, variant_, tile_.tile_m, width.columns, cluster, 1, schedule};
    config.pingpong = true;
    config.stage_bytes = stage_bytes(width, cluster);
    config.staging_bytes = 4 * staging_bytes_per_warp;
    config.prefetches_c = prefetches_c_;
    config.fast_accum = tile_.fast_accum;
    config.stages = stages_that_fit(config.stage_bytes, config.staging_bytes);
    if (config.cooperative().stages < 2) return;
    list(visit, width, config);
  }

  /// Lists it with as many stages as it can use, and with half of those.
  void add(const Visit& visit, const Width& width, const ClusterShape& cluster, int splits,
           const TileSchedule& schedule, bool flipped = false) const {
    PersistentConfig config{route_,  variant_, tile_.tile_m, width.columns,
                            cluster, splits,   schedule,     flipped};
    config.stage_bytes = stage_bytes(width, cluster);
    const int staging_bytes = tile_.tile_m / 16 * staging_bytes_per_warp;
    const bool must_stage = stages_outputs(problem_) || splits != 1 || cluster.k > 1;
    config.staging_bytes = must_stage || aligned_c_ ? staging_bytes : 0;
    config.prefetches_c = prefetches_c_;
    config.scale_bytes = scale_bytes();
    config.fast_accum = tile_.fast_accum;
    const int per_step = stages_per_step(problem_.types);
    const int least =
        std::max(per_step + 1, ceil_div(inbox_bytes(tile_, cluster.k), config.stage_bytes));
    const int fit = stages_that_fit(config.stage_bytes, config.staging_bytes);
    if (fit < least) return;
    const auto useful = [&](int most) {
      return static_cast<int>(std::clamp<int64_t>(config.longest_queue() * per_step, least, most));
    };
    config.stages = useful(fit);
    // C is prefetched as far ahead as the operands, and L2 cannot keep several waves of it.
    if (prefetches_c_ && problem_.adds_c && aligned_c_)
      config.stages = std::min(config.stages, std::max(least, schedule.k_steps * per_step));
    list(visit, width, config);
    // Tuning tables hold this number in the name, so it ignores staging that is only a help.
    config.stages = useful(stages_that_fit(config.stage_bytes, must_stage ? staging_bytes : 0)) / 2;
    config.shallow = true;
    if (config.stages < std::max(4, least) || cluster.sharers() > 1 || flipped) return;
    list(visit, width, config);
  }

  Problem problem_;
  const Device& device_;
  const Route& route_;
  const Variant& tile_;
  size_t variant_;
  std::vector<Width> widths_;  // from the compiled one down
  double least_us_ = INFINITY, memory_us_;
  bool prefetches_c_, aligned_c_, may_pingpong_;
};

std::vector<Enumeration> enumerations(const Problem& problem, const Device& device,
                                      const std::vector<Route>& routes,
                                      const std::vector<Variant>& variants) {
  std::vector<Enumeration> all;
  const bool needs_vectors = problem.has_d() || problem.groups != 0;
  if ((needs_vectors && !can_fuse(problem)) || device.sm_count > Opening::most_blocks) return all;
  all.reserve(routes.size() * variants.size());
  for (const Route& route : routes) {
    if (tma_obstacle(problem, route.repack) != nullptr) continue;
    for (size_t i = 0; i < variants.size(); ++i) {
      if (serves(variants[i], route, problem))
        all.emplace_back(problem, device, route, variants[i], i);
    }
  }
  return all;
}

}  // namespace

bool can_fuse(const Problem& p) {
  const bool bias_in_pairs =
      !facts_of(p.epilogue).has_bias || (p.align_bias % 4 == 0 && p.bias().cols % 2 == 0);
  return stages_outputs(p) && has_whole_vectors(p.c()) && has_whole_vectors(p.d()) &&
         within_tma_range(p.d()) && bias_in_pairs;
}

bool l2_can_add(const Problem& p) { return !p.has_d() && tma_can_store(p.c()); }

int stages_per_step(Types types) { return types == Types::f32_split ? bf16_parts : 1; }

int step_elements(Types types) {
  return types == Types::f32_split ? split_block : row_bytes / size_of(input_element(types));
}

int64_t PersistentConfig::longest_queue() const {
  return int64_t{waves(schedule)} * ceil_div(schedule.k_steps, cluster.k) +
         (schedule.shared_tiles > 0 ? schedule.span.value() : 0);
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
  if (splits == TileSchedule::stream_k) text += "_stream";
  if (splits > 1) text += "_split" + std::to_string(splits);
  if (flipped) text += "_flip";
  if (shallow) text += "_stages" + std::to_string(stages);
  return text;
}

std::vector<PersistentConfig> persistent_configs(const Problem& problem, const Device& device,
                                                 const std::vector<Variant>& variants) {
  const std::vector<Route> all_routes = routes(problem);
  std::vector<PersistentConfig> found;
  for (const Enumeration& tile : enumerations(problem, device, all_routes, variants)) {
    tile.run(INFINITY, [&](const PersistentConfig& config) { found.push_back(config); });
  }
  return found;
}

std::optional<PersistentConfig> cheapest_config(const Problem& problem, const Device& device,
                                                const std::vector<Variant>& variants,
                                                size_t workspace_limit) {
  const std::vector<Route> all_routes = routes(problem);
  const std::vector<Enumeration> tiles = enumerations(problem, device, all_routes, variants);
  std::vector<std::pair<double, size_t>> by_promise;
  by_promise.reserve(tiles.size());
  for (size_t i = 0; i < tiles.size(); ++i) by_promise.emplace_back(tiles[i].least_us(), i);
  std::sort(by_promise.begin(), by_promise.end());

  std::optional<PersistentConfig> best;
  std::pair<double, size_t> rank(INFINITY, 0);  // of equal costs, the earlier tile's wins
  for (const auto& [least_us, index] : by_promise) {
    if (least_us > rank.first) break;
    tiles[index].run(rank.first, [&, i = index](const PersistentConfig& config) {
      if (std::pair(config.cost_us, i) >= rank || config.workspace_bytes() > workspace_limit)
        return;
      rank = {config.cost_us, i};
      best = config;
    });
  }
  return best;
}

}  // namespace gemm::hopper
