// Lists the configurations of wgmma_persistent for a problem. Host code, with no CUDA call.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>

#include "cost/groups.hpp"
#include "hopper/opening.hpp"
#include "hopper/persistent_plan.hpp"
#include "hopper/tensor_map.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

using cost::Sketch;

/// How many of a compiled tile's configurations are listed. A problem can have a thousand in all.
enum class Scope {
  few,     // that show what the tile could do
  likely,  // without kinds that hardly ever win
  all,
};

bool stays_in_l2(const Storage& s, const Device& device) {
  return static_cast<size_t>(s.rows * s.cols * size_of(s.element)) <= device.l2_bytes / 8;
}

/// What reduce_in_cluster needs of the stages' memory: the other blocks' sums of each owned warp.
int inbox_bytes(const Variant& tile, int blocks) {
  return ceil_div(tile.tile_m / 16, blocks) * (blocks - 1) * 16 * tile.tile_n *
         static_cast<int>(sizeof(float));
}

/// The rows of tiles to expect, since the groups' sizes are not known: each group that has any
/// rows ends half a tile short.
int64_t expected_row_tiles(const Problem& p, int tile_m) {
  const auto rows = static_cast<double>(p.m);
  const double filled = static_cast<double>(p.groups) * cost::filled_share(p);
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

/// How much longer than 16-bit products a step's products take, with their waits.
float product_factor(const Route& route, const Variant& variant, Types types) {
  if (types == Types::f32_split) return route.repack.scans ? 3 : 6;
  if (variant.scale_use == ScaleUse::by_column) return 1.5F;
  return types == Types::e4m3 && !variant.fast_accum ? 1.1F : 1;
}

cost::Setting setting_of(const Route& route, const Problem& problem) {
  cost::Setting setting(problem, route.repack);
  if (route.transposed) setting.transpose();
  setting.a_in_registers = route.a_in_registers;
  return setting;
}

/// The configurations of one route.
class Enumeration {
 public:
  Enumeration(const Problem& problem, const Device& device, const Route& route,
              const std::vector<Variant>& variants, int setting)
      : problem_(problem),
        device_(device),
        route_(route),
        variants_(variants),
        cols_(route.cols(problem)),
        setting_(setting),
        step_(step_elements(problem.types)),
        per_step_(stages_per_step(problem.types)),
        // L2 adds slowly to lines that it lacks. With a small C, a prefetch costs more than it
        // saves.
        prefetches_c_(problem.c().bytes() > static_cast<double>(device.l2_bytes) / 2),
        k_major_b_(route.second().k_major()),
        aligned_c_(tma_can_store(problem.c())),
        stages_outputs_(stages_outputs(problem)),
        may_pingpong_(can_fuse(problem) && !expects_to_read_c(problem)),
        may_add_parts_(problem.output() != Element::i32 && problem.groups == 0),
        b_stays_in_l2_(stays_in_l2(route.second().result, device)) {}

  using Visit = std::function<void(const Sketch&)>;

  void list(int id, Scope scope, const Visit& visit) const {
    const Variant& variant = variants_[id];
    Widths widths = widths_of(id);
    const Listing listing{widths, scope, visit};
    add_cluster(listing, {});
    if (variant.grouped) return;
    // A cluster split deals out warps, but StagedStore transposes with whole warpgroups.
    const Sketch& widest = widths.sketches[0];
    if (may_add_parts_ && !(route_.transposed && stages_outputs_)) {
      for (const int blocks : {8, 6, 4, 3, 2}) {
        if (widest.rows * widest.cols > device_.resident_clusters[blocks] ||
            blocks > widest.k_steps)
          continue;
        add_cluster(listing, {1, 1, blocks});
        if (scope == Scope::few) break;
      }
    }
    if (scope == Scope::few) return;
    for (const ClusterShape cluster :
         {ClusterShape{2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}})
      if (scope == Scope::all || cluster.m != cluster.n) add_cluster(listing, cluster);
  }

  PersistentConfig config_of(const Sketch& s) const {
    const Variant& variant = variants_[s.id];
    Problem covered = problem_;
    covered.m = rows_for(variant);
    covered.n = cols_;
    const TileSize size{s.tile.m * s.cluster.m, s.tile.n * s.cluster.n, step_};
    PersistentConfig c{route_,
                       static_cast<size_t>(s.id),
                       s.tile.m,
                       s.tile.n,
                       s.cluster,
                       s.splits,
                       make_schedule(covered, size, workers_of(s), s.splits, s.band_rows).value(),
                       s.flipped,
                       s.stages,
                       stage_bytes(s),
                       s.shallow};
    c.schedule.workers = s.blocks / s.cluster.size();
    c.staging_bytes = staging_bytes(s);
    c.prefetches_c = prefetches_c_;
    c.scale_bytes = scale_bytes();
    c.fast_accum = variant.fast_accum;
    c.pingpong = s.pingpong;
    c.overlaps_previous = may_overlap(s);
    return c;
  }

 private:
  /// A compiled tile from its full width down.
  struct Widths {
    static constexpr int most = 1 + max_trim / width_step;
    std::array<Sketch, most> sketches;
    int count;
  };

  struct Listing {
    Widths& widths;
    Scope scope;
    const Visit& visit;
  };

  int64_t rows_for(const Variant& variant) const {
    return variant.grouped ? expected_row_tiles(problem_, variant.tile_m) * variant.tile_m
                           : route_.rows(problem_);
  }

  int workers_of(const Sketch& s) const { return device_.resident_clusters[s.cluster.size()]; }

  Widths widths_of(int id) const {
    const Variant& variant = variants_[id];
    // A transposed box of D takes 16 columns of outputs.
    const int step =
        route_.transposed && facts_of(problem_.epilogue).gated ? 2 * width_step : width_step;
    Widths widths;
    widths.count = stages_outputs_ && may_trim(variant.scale_use) ? 1 + max_trim / step : 1;
    const int warpgroups = variant.tile_m / 64;
    const int64_t rows = rows_for(variant);
    const float factor = product_factor(route_, variant, problem_.types);
    for (int i = 0; i < widths.count; ++i) {
      Sketch& s = widths.sketches[i];
      s.setting = setting_;
      s.id = id;
      s.tile = {variant.tile_m, variant.tile_n - i * step, step_};
      s.warps = 4 * warpgroups;
      s.math_cycles = factor * static_cast<float>(warpgroups * s.tile.n);
      s.operand_cycles = factor * static_cast<float>(warpgroups * (64 + s.tile.n));
      s.cover(rows, cols_, problem_.k, problem_.batch);
    }
    return widths;
  }

  /// In the narrowest width that needs no more waves than the compiled one, in the narrowest that
  /// needs no more tiles, and in the compiled one.
  void add_cluster(const Listing& listing, const ClusterShape& cluster) const {
    auto& [sketches, count] = listing.widths;
    const int workers = device_.resident_clusters[cluster.size()];
    if (workers < 1 || cluster.m > sketches[0].rows) return;
    const double full = sketches[0].join(cluster, problem_.batch);
    const double room = std::ceil(full / workers) * workers;
    int for_waves = 0, for_tiles = 0;
    for (int i = 1; i < count && sketches[i].join(cluster, problem_.batch) <= room; ++i) {
      for_waves = i;
      if (sketches[i].cluster_tiles == full) for_tiles = i;
    }
    for (int i = for_waves; i >= 0; --i) {
      const bool wanted =
          i == for_waves || (listing.scope != Scope::few && (i == for_tiles || i == 0));
      if (wanted && cluster.n <= sketches[i].cols) add_with_splits(listing, sketches[i]);
    }
  }

  /// Whether tiles go row by row, and not down the columns of bands. Neighbouring blocks then share
  /// their A, and not their B; in a lone wave they should share the larger. With more waves, C is
  /// written fastest by rows, which pays if all of B stays in L2.
  int band_rows(const Sketch& s) const {
    const int m = s.tile.m * s.cluster.m, n = s.tile.n * s.cluster.n;
    const bool by_rows = s.cluster_tiles <= workers_of(s) ? m > n : b_stays_in_l2_;
    // A wave that covers about a square reads the least.
    constexpr int square_rows = 2048;
    return by_rows != s.flipped ? 1 : square_rows / m;
  }

  void add_with_splits(const Listing& listing, Sketch& s) const {
    const int workers = workers_of(s);
    if (!s.deal(workers)) return;
    s.band_rows = band_rows(s);
    if (s.cluster.k > 1) {
      if (s.whole_tiles == 1) add(listing, s);  // Each cluster takes exactly one tile.
      return;
    }
    add_whole(listing, s);
    const int last_wave = static_cast<int>(s.cluster_tiles) % workers;
    if (last_wave == 0 || !may_add_parts_) return;
    const auto steps = static_cast<int>(s.k_steps);
    const bool is_thorough =
        listing.scope == Scope::all || (listing.scope == Scope::likely && s.cluster.size() == 1);
    for (int most = std::min(workers / last_wave, steps); most >= 2; most /= 2) {
      if (s.deal(workers, ceil_div(steps, ceil_div(steps, most)))) add(listing, s);
      if (!is_thorough) break;
    }
    // With many parts to a tile, an even split already keeps nearly every worker busy.
    if (workers / last_wave < 4 && workers % last_wave != 0 &&
        (s.cluster.size() == 1 || is_thorough) && s.deal(workers, TileSchedule::stream_k))
      add(listing, s);
  }

  void add_whole(const Listing& listing, Sketch& s) const {
    if (problem_.groups != 0) {
      // Any groups may come, so there are workers for the most tiles that they can have.
      const int64_t most = std::min(problem_.m, problem_.m / s.tile.m + problem_.groups) * s.cols;
      if (most > int64_t{1} << 30) return;
      s.blocks = static_cast<int>(std::min<int64_t>(most, workers_of(s)));
      // Their number varies, so a last wave that is expected to be nearly full may well spill over.
      const double spread =
          std::sqrt(static_cast<double>(problem_.groups - 1) / 8) * static_cast<double>(s.cols);
      const double spilled = std::ceil(
          std::min<double>(s.cluster_tiles + spread, static_cast<double>(most)) / s.blocks);
      s.whole_tiles += std::max(0.0F, static_cast<float>(spilled) - s.whole_tiles) / 2;
    }
    add(listing, s);
    if (s.cluster_tiles * s.cluster.size() > s.blocks) {
      // Of the clusters, only a pair that shares its A ever gains.
      if (!may_pingpong_ || !variants_[s.id].pingpongs || s.cluster.m > 1 || s.cluster.n > 2)
        return;
      Sketch pingpong = s;
      pingpong.pingpong = true;
      pingpong.stages = stages_that_fit(s, staging_bytes(pingpong));
      if (pingpong.stages > 2) listing.visit(pingpong);  // Its cooperative form has one fewer.
    } else if (s.cluster.size() == 1 && s.rows > 1 && s.cols > 1 && problem_.groups == 0 &&
               listing.scope != Scope::few) {
      Sketch flipped = s;
      flipped.flipped = true;
      flipped.band_rows = band_rows(flipped);
      add(listing, flipped);
    }
  }

  /// With as many stages as it can use, and with half of those.
  void add(const Listing& listing, Sketch& s) const {
    const int least =
        s.cluster.k == 1
            ? per_step_ + 1
            : std::max(per_step_ + 1,
                       ceil_div(inbox_bytes(variants_[s.id], s.cluster.k), stage_bytes(s)));
    const int fit = stages_that_fit(s, staging_bytes(s));
    if (fit < least) return;
    const auto queued = static_cast<int>(std::min<float>(s.steps(), max_stages)) * per_step_;
    s.stages = std::clamp(queued, least, fit);
    // C is prefetched as far ahead as the operands, and L2 cannot keep several waves of it.
    if (prefetches_c_ && problem_.adds_c && aligned_c_ && s.k_steps < max_stages)
      s.stages = std::min(s.stages, std::max(least, static_cast<int>(s.k_steps) * per_step_));
    listing.visit(s);
    if (s.cluster.sharers() > 1 || s.flipped || listing.scope == Scope::few) return;
    // Tuning tables hold this number in the name, so it ignores staging that is only a help.
    const int half = std::clamp(queued, least, must_stage(s) ? fit : stages_that_fit(s, 0)) / 2;
    if (half < std::max(4, least)) return;
    Sketch shallow = s;
    shallow.shallow = true;
    shallow.stages = half;
    listing.visit(shallow);
  }

  bool must_stage(const Sketch& s) const {
    return stages_outputs_ || s.splits != 1 || s.cluster.k > 1;
  }

  int staging_bytes(const Sketch& s) const {
    if (!must_stage(s) && !aligned_c_) return 0;
    return (s.pingpong ? 4 : s.warps) * staging_bytes_per_warp;
  }

  int scale_bytes() const { return problem_.scales == Scales::block ? stage_scale_bytes : 0; }

  /// Each block that shares a K-major tile loads whole groups of 8 of its rows. Any other tile
  /// comes in whole boxes.
  int stage_bytes(const Sketch& s) const {
    const int group = k_major_b_ ? 8 * s.cluster.m : 64;
    return (s.tile.m + ((s.tile.n + group - 1) & -group)) * row_bytes;
  }

  int stages_that_fit(const Sketch& s, int staging) const {
    const int room = static_cast<int>(device_.shared_per_block) - fixed_shared_bytes - staging;
    const int stage = stage_bytes(s), scales = scale_bytes();
    const int fit = std::min(max_stages, room / stage);
    return scales == 0
               ? fit
               : std::min(fit, (room + fixed_shared_bytes - first_scale_byte) / (stage + scales));
  }

  /// Overlapping the previous kernel saves about 0.7 us. But blocks then go wherever an SM comes
  /// free: unevenly over the chip, and apart from the neighbours that load what they load. Where
  /// memory is the limit that costs up to a quarter, unless clusters fill the GPU.
  bool may_overlap(const Sketch& s) const {
    const double bytes = problem_.a().bytes() + problem_.b().bytes() + problem_.d().bytes();
    return route_.repack.any() || 2 * bytes / device_.memory_gbps / 1e3 < s.cost_us ||
           (s.cluster.size() > 1 && 10 * s.blocks >= 9 * device_.sm_count);
  }

  const Problem& problem_;
  const Device& device_;
  const Route& route_;
  const std::vector<Variant>& variants_;
  int64_t cols_;
  int setting_, step_, per_step_;
  bool prefetches_c_, k_major_b_, aligned_c_, stages_outputs_, may_pingpong_;
  bool may_add_parts_;  // of K, which are added in FP32
  bool b_stays_in_l2_;
};

const char* why_declined(const Problem& problem) {
  if (problem.groups != 0 && problem.out != OutputType::own)
    return "it takes groups only with the types' own output";
  if (problem.output() == Element::i32)
    return "it takes an INT32 output only without groups, and within TMA's range";
  if (problem.types == Types::int8 && problem.k > deepest_int8)
    return "with scales, its INT32 sums could overflow at this K";
  if (problem.has_d() && !stages_outputs(problem)) return "it fuses epilogues only into 16 bits";
  if (problem.groups != 0) {
    return "it takes groups only if C is row-major with aligned rows, and a 16-bit A is row-major";
  }
  return problem.has_d() && !can_fuse(problem)
             ? "it fuses an epilogue only if the rows of C and D are aligned"
             : "a size or a stride is beyond TMA's range";
}

}  // namespace

Offer persistent_offer(
    const Problem& problem, const Device& device, cost::Limit limit,
    const std::vector<Variant>& variants,
    const std::function<std::function<Plan()>(const PersistentConfig&)>& prepare) {
  const bool needs_vectors = problem.has_d() || problem.groups != 0;
  if ((needs_vectors && !can_fuse(problem)) || device.sm_count > Opening::most_blocks)
    return decline(why_declined(problem));
  const std::vector<Route> all_routes = routes(problem);
  cost::Ranking ranking(cost::Model::wgmma_persistent, problem, device, limit);
  std::vector<Enumeration> by_route;
  by_route.reserve(all_routes.size());
  std::vector<std::tuple<float, int, int>> tiles;  // their promise, route and variant
  tiles.reserve(all_routes.size() * variants.size());
  for (const Route& route : all_routes) {
    if (tma_obstacle(problem, route.repack) != nullptr) continue;
    const auto index = static_cast<int>(by_route.size());
    const Enumeration& listed = by_route.emplace_back(problem, device, route, variants, index);
    ranking.use(setting_of(route, problem), route.repack.workspace_bytes);
    for (int id = 0; id < static_cast<int>(variants.size()); ++id) {
      if (!serves(variants[id], route, problem)) continue;
      float us = INFINITY;
      if (limit)
        listed.list(id, Scope::few,
                    [&](const Sketch& s) { us = std::min(us, ranking.rough_us(s)); });
      tiles.emplace_back(us, index, id);
    }
  }
  if (limit) {
    constexpr size_t most_tiles = 6;
    std::sort(tiles.begin(), tiles.end());
    tiles.resize(std::min(tiles.size(), most_tiles));
  }
  for (const auto& [us, route, id] : tiles)
    by_route[route].list(id, limit ? Scope::likely : Scope::all,
                         [&](const Sketch& s) { ranking.add(s); });
  const auto make = [&](const Sketch& sketch) {
    const PersistentConfig config = by_route[sketch.setting].config_of(sketch);
    return Candidate{config.name(), 0, 0, prepare(config)};
  };
  return ranking.offer(make, why_declined(problem));
}

}  // namespace gemm::hopper
