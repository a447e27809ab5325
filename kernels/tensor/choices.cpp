// Which splits of K are worth offering, and whether they fit the device.
#include "tensor/choices.hpp"

#include <algorithm>
#include <climits>

#include "device/math.hpp"

namespace gemm::tensor {
namespace {

/// Requests that bypass L1 queue up at lines that many blocks read, the more so when rows are
/// short or straddle sectors. Any other operand streams faster without L1.
bool is_worth_caching(const Storage& operand, int64_t readers, int64_t depth) {
  return (readers >= 2 && depth <= 64) || (readers >= 16 && !operand.rows_aligned(32));
}

/// Whether an operand passes through registers, element by element.
bool is_gathered(const Storage& storage) {
  return storage.element == Element::e4m3 ||
         (size_of(storage.element) == 2 && !storage.rows_aligned(16));
}

cost::Sketch sketch_of(const Problem& p, const TileShape& tile) {
  // An SM's tensor cores multiply 2048 bytes by a value in a cycle, and its shared memory gives
  // 128.
  constexpr float product_bytes = 2048, fragment_bytes = 128, gathered_bytes = 4;
  const int gathered = tile.fit == Fit::vectors
                           ? 0
                           : (is_gathered(p.a()) ? tile.m : 0) + (is_gathered(p.b()) ? tile.n : 0);
  const int fragments = tile.m * tile.warps_n + tile.n * tile.warps_m;
  cost::Sketch sketch;
  sketch.tile = {tile.m, tile.n, step_depth(tile, p.types)};
  sketch.warps = tile.threads() / warp_threads;
  sketch.math_cycles = static_cast<float>(tile.m * tile.n * tile.k_bytes) / product_bytes;
  sketch.operand_cycles = static_cast<float>(fragments * tile.k_bytes) / fragment_bytes +
                          static_cast<float>(gathered * tile.k_bytes) / gathered_bytes;
  sketch.stages = tile.stages;
  sketch.any_layout = tile.fit == Fit::anything;
  sketch.cover(p.m, p.n, p.k, p.batch);
  return sketch;
}

int shared_bytes_of(const TileShape& tile, int64_t k_steps, int splits) {
  return tile.shared_bytes(ceil_div(k_steps, splits)) + (splits > 1 ? tile.inbox_bytes() : 0);
}

/// Sets how many blocks an SM's shared memory and registers hold at once. False if it is none.
bool fit_blocks(cost::Sketch& sketch, const Device& device, const TileShape& tile) {
  const size_t bytes = shared_bytes_of(tile, sketch.k_steps, sketch.cluster.k);
  sketch.resident = cost::blocks_that_fit(device, bytes, tile.register_blocks());
  return bytes <= device.shared_per_block;
}

int sharing_workers(const cost::Sketch& sketch, const Device& device) {
  return device.sm_count * std::min(2, sketch.resident);
}

}  // namespace

int step_depth(const TileShape& tile, Types types) {
  return tile.k_bytes / (types == Types::tf32 ? 4 : 2);
}

Fit fit_of(const Problem& p) {
  const bool vectors = holds_vectors(p.a()) && holds_vectors(p.b()) && holds_vectors(p.c());
  return vectors ? Fit::vectors : Fit::anything;
}

ClusterChoice::ClusterChoice(const Problem& p, const TileShape& tile, int parts) : splits(parts) {
  const int k = step_depth(tile, p.types);
  const int64_t steps = ceil_div(p.k, k);
  split_depth = ceil_div(steps, splits) * k;  // A cluster's last blocks may have nothing to add.
  cache_a = is_worth_caching(p.a(), ceil_div(p.n, tile.n), split_depth);
  cache_b = is_worth_caching(p.b(), ceil_div(p.m, tile.m), split_depth);
  shared_bytes = shared_bytes_of(tile, steps, splits);
}

void add_cluster_splits(cost::Ranking& ranking, const Problem& p, const Device& device,
                        const TileShape& tile, int id) {
  cost::Sketch sketch = sketch_of(p, tile);
  sketch.id = id;
  sketch.band_rows = 1;
  for (int& splits = sketch.cluster.k; splits <= Device::max_cluster_size; splits *= 2) {
    if (splits > 1 && (device.resident_clusters[splits] == 0 || sketch.k_steps <= splits / 2 ||
                       sketch.cluster_tiles * splits > 4 * device.sm_count)) {
      break;
    }
    if (fit_blocks(sketch, device, tile) && sketch.deal(INT_MAX)) ranking.add(sketch);
  }
}

void add_schedules(cost::Ranking& ranking, const Problem& p, const Device& device,
                   const TileShape& tile) {
  cost::Sketch sketch = sketch_of(p, tile);
  if (!fit_blocks(sketch, device, tile)) return;
  const int workers = sharing_workers(sketch, device);
  if (sketch.deal(INT_MAX)) ranking.add(sketch);
  if (sketch.deal(workers, TileSchedule::stream_k)) ranking.add(sketch);
  for (int splits = 2; splits <= workers; splits *= 2) {
    if (sketch.deal(workers, splits)) ranking.add(sketch);
  }
}

TileSchedule schedule_of(const cost::Sketch& sketch, const Problem& p, const Device& device) {
  const int workers = sketch.splits == 1 ? INT_MAX : sharing_workers(sketch, device);
  return make_schedule(p, sketch.tile, workers, sketch.splits).value();
}

Problem with_contiguous_vectors(Problem p) {
  if (p.m == 1 && p.trans_a && p.lda == 1) {
    p.trans_a = false;
    p.lda = round_up(p.k, 16);
  }
  if (p.n == 1 && !p.trans_b && p.ldb == 1) {
    p.trans_b = true;
    p.ldb = round_up(p.k, 16);
  }
  return p;
}

std::string exceeds_small_limits(const Problem& p) {
  constexpr int64_t grid_limit = 65535;
  if (p.m > grid_limit * 16) return "M is above " + std::to_string(grid_limit * 16);
  if (p.batch > grid_limit) return "the batch is larger than " + std::to_string(grid_limit);
  if (std::max({p.n, p.k, p.lda, p.ldb, p.ldc}) > int64_t{1} << 30) {
    return "N, K or a leading dimension is above 2^30";
  }
  return {};
}

}  // namespace gemm::tensor
