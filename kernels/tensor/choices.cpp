// Which splits of K are worth offering, and whether they fit the device.
#include "tensor/choices.hpp"

#include <algorithm>
#include <climits>

#include "device/math.hpp"
#include "tensor/cost_model.hpp"

namespace gemm::tensor {
namespace {

/// The leanest code that takes the problem.
Fit fit_of(const Problem& p) {
  const bool vectors = holds_vectors(p.a()) && holds_vectors(p.b()) && holds_vectors(p.c());
  return vectors ? Fit::vectors : Fit::anything;
}

/// Requests that bypass L1 queue up at lines that many blocks read, the more so when rows are
/// short or straddle sectors. Any other operand streams faster without L1.
bool is_worth_caching(const Storage& operand, int64_t readers, int64_t depth) {
  return (readers >= 2 && depth <= 64) || (readers >= 16 && !operand.rows_aligned(32));
}

/// Adds the choice, unless the device has too little shared memory for it.
template <class Kind>
void add(std::vector<Kind>& choices, Kind choice, const std::string& suffix, const Problem& p,
         const Device& device, const TileShape& tile) {
  if (static_cast<size_t>(choice.shared_bytes) > device.shared_per_block) return;
  choice.config = tile_name(tile, p.types) + suffix;
  choice.cost_us = estimate_us(p, device, tile, choice);
  choices.push_back(std::move(choice));
}

std::string split_suffix(int splits) {
  if (splits == TileSchedule::stream_k) return "_stream";
  return splits == 1 ? "" : "_split" + std::to_string(splits);
}

}  // namespace

std::vector<ClusterChoice> cluster_choices(const Problem& p, const Device& device,
                                           const TileShape& tile) {
  std::vector<ClusterChoice> choices;
  if (tile.fit != fit_of(p)) return choices;
  const int k = step_depth(tile, p.types);
  const int64_t steps = ceil_div(p.k, k);
  for (int splits = 1; splits <= Device::max_cluster_size; splits *= 2) {
    if (splits > 1 && (device.resident_clusters[splits] == 0 || steps <= splits / 2 ||
                       tile_count(p, tile) * splits > 4 * device.sm_count)) {
      break;
    }
    ClusterChoice choice;
    choice.splits = splits;  // A cluster's last blocks may have nothing to add.
    choice.split_depth = ceil_div(steps, splits) * k;
    choice.cache_a = is_worth_caching(p.a(), ceil_div(p.n, tile.n), choice.split_depth);
    choice.cache_b = is_worth_caching(p.b(), ceil_div(p.m, tile.m), choice.split_depth);
    choice.shared_bytes =
        tile.shared_bytes(choice.split_depth / k) + (splits > 1 ? tile.inbox_bytes() : 0);
    add(choices, std::move(choice),
        (tile.fit == Fit::anything ? "_any" : "") + split_suffix(splits), p, device, tile);
  }
  return choices;
}

std::vector<ScheduleChoice> schedule_choices(const Problem& p, const Device& device,
                                             const TileShape& tile) {
  std::vector<ScheduleChoice> choices;
  const TileSize size{tile.m, tile.n, step_depth(tile, p.types)};
  const int shared_bytes = tile.shared_bytes(ceil_div(p.k, size.k));
  const auto add_schedule = [&](int workers, int splits) {
    if (const auto schedule = make_schedule(p, size, workers, splits)) {
      add(choices, {{{}, 0, shared_bytes}, *schedule}, split_suffix(splits), p, device, tile);
    }
  };
  add_schedule(INT_MAX, 1);
  const int workers = device.sm_count * std::min(2, resident_blocks(device, tile, shared_bytes));
  add_schedule(workers, TileSchedule::stream_k);
  for (int splits = 2; splits <= workers; splits *= 2) add_schedule(workers, splits);
  return choices;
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

std::string tile_name(const TileShape& tile, Types types) {
  return std::to_string(tile.m) + "x" + std::to_string(tile.n) + "x" +
         std::to_string(step_depth(tile, types));
}

}  // namespace gemm::tensor
