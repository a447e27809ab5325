#include "weights/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace gemm::weights {
namespace {

/// With groups, what is to be expected of rows that fall into them at random.
struct Rows {
  double matrices, tiles;
  int64_t most_tiles;
};

Rows rows_of(const Problem& p, const Layout& layout, int width) {
  const int64_t whole = ceil_div(p.m, width) * p.batch;
  if (p.groups == 0)
    return {static_cast<double>(layout.matrices), static_cast<double>(whole), whole};
  const auto rows = static_cast<double>(p.m), groups = static_cast<double>(p.groups);
  const double used = groups * (1 - std::pow(1 - 1 / groups, rows));
  return {used, std::max(used, rows / width + used / 2), whole + std::min(p.m, p.groups) - 1};
}

class Planner {
 public:
  Planner(const Problem& problem, const Device& device, const BlockShape& shape)
      : p_(problem),
        device_(device),
        shape_(shape),
        layout_(problem),
        rows_(rows_of(problem, layout_, shape.width)) {}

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
    return Configuration{name_of(t),
                         t,
                         static_cast<size_t>(t.own_at) + shape_.own_shared_bytes,
                         flag_bytes,
                         flag_bytes + blocks * across * sums_bytes(),
                         cost_us(t)};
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

  std::string name_of(const Tiling& t) const {
    return std::to_string(shape_.width) + 'x' + std::to_string(t.across * strip_lines) + 'x' +
           std::to_string(t.deep * cell_depth) + (t.cluster > 1 ? "_pair" : "") +
           (t.walk.least_steps != 0 ? "_stream" : "");
  }

  /// The constants are least squares over all configurations of 183 problems on an H200.
  double cost_us(const Tiling& t) const {
    constexpr double start_us = 2.6, pair_us = 0.65, memory_factor = 0.95, bytes_per_run = 600;
    const Walk& w = t.walk;
    const double tiles = rows_.tiles * w.columns;
    const double each = w.least_steps != 0 ? tiles / w.workers : std::ceil(tiles / w.workers);
    const double cells = rows_.matrices * static_cast<double>(layout_.strips * layout_.cells);
    const double memory_us = memory_factor * cells *
                             (layout_.cell.bytes() + bytes_per_run / t.deep) /
                             (device_.memory_gbps * 1e3);
    const double blocks_us = block_cycles(t, tiles, each) / (device_.clock_ghz * 1e3);
    // Near the point where both would limit it, each delays the other.
    const auto with_blocks = [&](double us) {
      return std::sqrt(std::hypot(blocks_us * blocks_us, us * us));
    };
    const double shared = std::min(1.0, w.shares.tiles / tiles);
    return start_us + (1 - shared) * with_blocks(memory_us) +
           shared * with_blocks(memory_us + tiles * reread_us(w)) + pair_us * (t.cluster - 1) +
           (w.least_steps != 0 ? handover_us(t, each) : 0);
  }

  /// Shared tiles are at different places along K. Each reads its rows of op(A) from memory, unless
  /// a half of L2 holds their whole band.
  double reread_us(const Walk& w) const {
    const double bytes = 2.0 * static_cast<double>(std::min<int64_t>(shape_.width, p_.m) * p_.k);
    const bool held = w.band * bytes <= static_cast<double>(device_.l2_bytes) / 2;
    return held ? 0 : bytes / (device_.memory_gbps * 1e3);
  }

  /// For a worker with `each` of the tiles.
  double block_cycles(const Tiling& t, double tiles, double each) const {
    constexpr double blocks_factor = 1.26, tensor_cycles_per_row = 4.0, cycles_per_byte = 0.0077;
    constexpr double piece_cycles = 1800, store_cycles_per_row = 5.9;
    constexpr double gain_from_idle = 0.33;  // SMs that idle leave their power to the others
    // Only a narrow tile can scale its sums in place of its weights, and only in some formats.
    const bool forgoes = shape_.width <= widest_scaling_sums && !layout_.cell.may_scale_sums();
    const double cell = std::hypot(shape_.cell_cycles * (forgoes ? blocks_factor : 1),
                                   tensor_cycles_per_row * shape_.width);
    const double filled = std::min(1.0, static_cast<double>(p_.m) / shape_.width);
    const double bytes = shape_.warpgroups * layout_.cell.bytes() + t.cells_at * filled / t.cluster;
    const double idle = 1 - tiles * t.cluster / device_.sm_count / each;
    const double step =
        (shape_.warpgroups * cell + cycles_per_byte * bytes) * (1 - gain_from_idle * idle);
    return each * t.walk.steps.value() * step +
           std::ceil(each) * (piece_cycles + store_cycles_per_row * t.across * shape_.width);
  }

  /// Half a microsecond of it is for the workspace, which a graph allocates for each launch.
  double handover_us(const Tiling& t, double each) const {
    constexpr double always_us = 1.5, wait_us = 0.3, us_per_row = 0.0018;
    return always_us + (each < 1 ? wait_us + us_per_row * t.across * shape_.width / each : 0);
  }

  const Problem& p_;
  const Device& device_;
  const BlockShape& shape_;
  Layout layout_;
  Rows rows_;
};

}  // namespace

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
