#include "weights/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "cost/groups.hpp"

namespace gemm::weights {
namespace {

/// With groups, what is to be expected of rows that fall into them at random.
struct Rows {
  double tiles;
  int64_t most_tiles;
};

Rows rows_of(const Problem& p, int width) {
  const int64_t whole = ceil_div(p.m, width) * p.batch;
  if (p.groups == 0) return {static_cast<double>(whole), whole};
  const double filled = static_cast<double>(p.groups) * cost::filled_share(p);
  return {std::max(filled, static_cast<double>(p.m) / width + filled / 2),
          whole + std::min(p.m, p.groups) - 1};
}

class Planner {
 public:
  Planner(const Problem& problem, const Device& device, const BlockShape& shape)
      : p_(problem),
        device_(device),
        shape_(shape),
        layout_(problem),
        rows_(rows_of(problem, shape.width)) {}

  std::optional<Configuration> configure(int across, int cluster, bool shares) const {
    Tiling t{};
    t.across = across;
    t.deep = shape_.warpgroups / across;
    t.cluster = cluster;
    const int workers = cluster == 1 ? device_.sm_count : device_.resident_clusters[cluster];
    if (workers == 0 || !fit_stages(t)) return std::nullopt;
    t.walk = walk_of(t, workers, shares);
    if (shares && p_.groups == 0 &&
        (t.walk.shares.tiles == 0 || t.walk.shares.quota == t.walk.steps.value()))
      return std::nullopt;
    const size_t blocks = shares ? cluster * t.walk.workers : 0;
    const size_t flag_bytes = round_up(blocks * sizeof(uint64_t), Problem::max_alignment);
    Configuration config{t, static_cast<size_t>(t.own_at) + shape_.own_shared_bytes, flag_bytes,
                         sketch_of(t)};
    config.sketch.workspace_bytes = flag_bytes + blocks * across * sums_bytes();
    return config;
  }

 private:
  int sums_bytes() const { return strip_lines * shape_.width * static_cast<int>(sizeof(float)); }

  bool fit_stages(Tiling& t) const {
    constexpr int swizzle_period = 1024;
    t.cells_at = t.deep * cell_boxes * shape_.width * box_row_bytes;
    t.stage_bytes = round_up(t.cells_at + shape_.warpgroups * layout_.cell.bytes(), swizzle_period);
    const int slices_bytes = (shape_.warpgroups - t.across) * sums_bytes();
    const auto room = static_cast<int>(device_.shared_per_block);
    t.stages = std::min(shape_.most_stages,
                        (room - slices_bytes - shape_.own_shared_bytes) / t.stage_bytes);
    t.sums_at = t.stages * t.stage_bytes;
    t.own_at = t.sums_at + slices_bytes;
    return t.stages >= shape_.least_stages;
  }

  Walk walk_of(const Tiling& t, int workers, bool shares) const {
    constexpr int least_cells = 8;
    Walk w{};
    w.least_steps = shares ? ceil_div(least_cells, t.deep) : 0;
    w.steps = Divisor(static_cast<int>(ceil_div(layout_.cells, t.deep)));
    w.row_tiles = Divisor(static_cast<int>(ceil_div(p_.m, shape_.width)));
    w.all_row_tiles = static_cast<int>(rows_.most_tiles);
    w.columns = static_cast<int>(ceil_div(layout_.strips, t.across * t.cluster));
    // A wave then reads about as many bytes of op(A) as of weights.
    const double square = std::sqrt(1.0 * workers * t.across * t.cluster * layout_.cell.bytes() /
                                    (cell_boxes * shape_.width * box_row_bytes));
    w.band = p_.groups != 0
                 ? 1
                 : std::clamp(static_cast<int>(std::lround(square)), 1, w.row_tiles.value());
    w.band_tiles = Divisor(w.band * w.columns);
    const int tiles = w.all_row_tiles * w.columns;
    const int64_t busy =
        shares ? int64_t{tiles} * std::max(1, w.steps.value() / w.least_steps) : tiles;
    w.workers = static_cast<int>(std::min<int64_t>(workers, busy));
    w.shares = w.share_out(tiles);
    return w;
  }

  cost::Sketch sketch_of(const Tiling& t) const {
    constexpr double tensor_cycles_per_row = 4, scaling_weights_factor = 1.26;
    // Only a narrow tile can scale its sums in place of its weights, and only in some formats.
    const bool forgoes = shape_.width <= widest_scaling_sums && !layout_.cell.may_scale_sums();
    const Walk& w = t.walk;
    cost::Sketch s;
    s.tile = {shape_.width, t.across * strip_lines, t.deep * cell_depth};
    s.warps = 4 * shape_.warpgroups;
    s.math_cycles = static_cast<float>(shape_.warpgroups * tensor_cycles_per_row * shape_.width);
    s.operand_cycles = static_cast<float>(shape_.warpgroups * shape_.cell_cycles *
                                          (forgoes ? scaling_weights_factor : 1));
    s.stages = t.stages;
    s.cluster.n = t.cluster;
    s.band_rows = w.band;
    s.cover(p_.groups != 0 ? std::llround(rows_.tiles) * shape_.width : p_.m, p_.n, p_.k, p_.batch);
    s.blocks = w.workers * t.cluster;
    const double each = rows_.tiles * w.columns / w.workers;
    s.whole_tiles = static_cast<float>(std::ceil(each));
    if (w.least_steps == 0) return s;
    // The last whole wave is shared out too.
    s.whole_tiles = std::max(0.0F, s.whole_tiles - 2);
    s.shared_steps = static_cast<float>(std::ceil((each - s.whole_tiles) * w.steps.value()));
    s.splits = TileSchedule::stream_k;
    s.slots = s.blocks;
    return s;
  }

  const Problem& p_;
  const Device& device_;
  const BlockShape& shape_;
  Layout layout_;
  Rows rows_;
};

}  // namespace

std::string Configuration::name() const {
  return tile_name(sketch.tile) + (tiling.cluster > 1 ? "_pair" : "") + split_suffix(sketch.splits);
}

cost::Setting setting_of(const Problem& p) {
  const Layout layout(p);
  cost::Setting setting(p);
  setting.b = {p.packed_weights(), true};
  setting.b.value_bytes = static_cast<double>(layout.cell.bytes()) / (strip_lines * cell_depth);
  return setting;
}

bool within_range(const Problem& p) {
  constexpr int narrowest = 8;
  constexpr int64_t most = int64_t{1} << 30, deepest = int64_t{1} << 27;
  const double tiles =
      (static_cast<double>(ceil_div(p.m, narrowest)) * static_cast<double>(p.batch) +
       static_cast<double>(p.groups)) *
      static_cast<double>(ceil_div(p.n, strip_lines));
  return p.m <= most && p.n <= most && p.k <= deepest && tiles <= most;
}

std::vector<Configuration> configurations(const Problem& problem, const Device& device,
                                          const BlockShape& shape) {
  const Planner planner(problem, device, shape);
  std::vector<Configuration> all;
  for (int across = 1; across <= shape.warpgroups; ++across) {
    if (shape.warpgroups % across != 0) continue;
    for (int cluster = 1; cluster <= shape.most_cluster; ++cluster) {
      for (const bool shares : {false, true}) {
        if (auto found = planner.configure(across, cluster, shares))
          all.push_back(*std::move(found));
      }
    }
  }
  return all;
}

}  // namespace gemm::weights
