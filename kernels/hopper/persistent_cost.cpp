// The cost model of wgmma_persistent: a block's steps at the pace of the slowest unit they need,
// overlapped with the memory traffic, between a fixed start and the last tile's stores.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "hopper/persistent_plan.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

/// In microseconds. Fitted to `gemm_tune --log` over random shapes, by least squares on the
/// logarithm of the time; docs/tuning.md has the method. They work together, and none is a
/// measurement of the hardware by itself.
struct Costs {
  double start = 4.8;
  double cluster_start = 0.153;
  double start_per_cluster_block = 0.0509;
  double product_per_output = 1.63e-5;  // one stage's wgmma
  double operand_row = 5.62e-4;         // wgmma reading it from shared memory
  double lone_step = 0.0126;            // one warpgroup has nobody to hide its waits
  double least_step = 0.0791;           // the loops' own instructions
  double split_factor = 5.71;           // on the products, for f32_split
  double fp8_factor = 1.33;
  double register_a_factor = 1.68;
  double request = 2.80e-5;          // a block asking for one line
  double delivery = 1.43e-4;         // a block receiving one line
  double l2_request = 5.37e-6;       // L2 serving one line
  double pair_saving = 0.642;        // of the requests for a tile that two neighbouring blocks load
  double loose_pair_saving = 0.281;  // the same if rows straddle lines, or waves let them drift
  double narrow_tile_factor = 1.27;  // on the loads of a tile with one warpgroup
  double load_latency = 0.564;       // shared among the stages in flight
  double first_step_share = 4.81;    // of a step's loading, before the first product
  double memory_efficiency = 0.912;
  double written_byte_share = 1.28;  // a written byte against a read one
  double reread_share = 0.125;       // of the operand bytes that later waves need again
  double tile_change = 0.469;
  double tile_change_per_byte = 1.23e-5;
  double last_store_per_byte = 5.99e-6;
  double last_store_per_gpu_byte = 3.62e-8;
  double unaligned_store_factor = 4.13;
  double scattered_store_factor = 11.4;  // unaligned FP32 rows, a float at a time
  double transposed_store_factor = 1.25;
  double trimmed_store_factor = 1.5;  // where a tile ends inside a line of C
  double cluster_split = 0.222;
  double cluster_split_per_output = 9.47e-5;
  double split = 1.34;
  double split_per_gpu_byte = 3.42e-7;
  double unshared_line = 2.05e-6;  // stream-K's blocks are at different K and share little
};

constexpr Costs costs;

/// The largest of some times, or more where they are close: the `power`-norm.
template <int power>
double soft_max(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) {
    double product = 1;
    for (int i = 0; i < power; ++i) product *= time;
    sum += product;
  }
  return power == 2 ? std::sqrt(sum) : std::pow(sum, 1.0 / power);
}

/// The mean part of a tile's `extent` that lies inside a matrix of this `size`.
double mean_extent(int64_t size, int extent) {
  return static_cast<double>(size) / static_cast<double>(ceil_div(size, extent));
}

/// The 128-byte lines of an operand that one stage touches. Rows off that boundary straddle two.
double lines_per_stage(const RepackedOperand& operand, int extent) {
  const Storage& s = operand.result;
  const int size = size_of(s.element);
  const int row_elements = row_bytes / size;
  const auto used =
      static_cast<double>(std::min<int64_t>(extent, operand.k_major() ? s.rows : s.cols));
  const double rows = operand.k_major()
                          ? used
                          : std::ceil(used / row_elements) *
                                static_cast<double>(std::min<int64_t>(s.rows, row_elements));
  const auto row_length = static_cast<double>(std::min<int64_t>(s.cols * size, row_bytes));
  const auto alignment =
      static_cast<double>(std::gcd(std::gcd(s.ld * size, s.alignment), row_bytes));
  return rows * (1 + std::max(0.0, row_length - alignment) / row_bytes);
}

/// How much longer than 16-bit products a step's products take, with their waits.
double product_factor(const PersistentConfig& c, Types types) {
  if (types == Types::f32_split) return costs.split_factor;
  if (types == Types::e4m3) return costs.fp8_factor;
  return c.route.a_in_registers && c.tile_n <= 128 ? costs.register_a_factor : 1;
}

/// One configuration's work, in the quantities that its time depends on.
class Estimate {
 public:
  Estimate(const PersistentConfig& config, const Problem& problem, const Device& device)
      : c_(config),
        s_(config.schedule),
        problem_(problem),
        device_(device),
        blocks_(s_.workers * c_.cluster.size()),
        waves_(waves(s_)),
        a_lines_(stages_per_step(problem.types) * lines_per_stage(c_.route.first(), c_.tile_m)),
        b_lines_(stages_per_step(problem.types) * lines_per_stage(c_.route.second(), c_.tile_n)),
        requests_(count_requests()),
        outputs_(mean_extent(c_.route.rows(problem), c_.tile_m) *
                 mean_extent(c_.route.cols(problem), c_.tile_n)) {}

  double total() const {
    const double start = costs.start + (c_.cluster.size() > 1 ? costs.cluster_start : 0) +
                         costs.start_per_cluster_block * (c_.cluster.size() - 1) +
                         costs.first_step_share * step_loading();
    return start + soft_max<6>({block_time(), memory_time()}) + ending();
  }

 private:
  /// Two neighbouring blocks sit on one pair of SMs, whose requests for the same line are merged.
  double count_requests() const {
    if (c_.cluster.size() > 1) return a_lines_ / c_.cluster.n + b_lines_ / c_.cluster.m;
    if (s_.whole_tiles == 0 && !c_.pairs_tiles()) return a_lines_ + b_lines_;
    const bool share_b = s_.band_rows.value() > 1;
    // In an odd run of tiles that share, the last has no partner.
    const int run = share_b ? s_.band_rows.value() : s_.tile_cols;
    const double paired = static_cast<double>(run - run % 2) / run;
    const bool aligned =
        (share_b ? c_.route.second() : c_.route.first()).result.rows_aligned(row_bytes);
    const double saving = aligned && waves_ <= 1 ? costs.pair_saving : costs.loose_pair_saving;
    return a_lines_ + b_lines_ - paired * saving * (share_b ? b_lines_ : a_lines_);
  }

  double delivering() const {
    return costs.delivery * (a_lines_ + b_lines_) *
           (c_.tile_m == 64 ? costs.narrow_tile_factor : 1);
  }

  double step_loading() const {
    return soft_max<2>(
        {costs.request * requests_, delivering(), costs.l2_request * requests_ * blocks_});
  }

  double step() const {
    const int warpgroups = c_.tile_m / 64;
    const double products = std::max(costs.product_per_output * c_.tile_m * c_.tile_n,
                                     costs.operand_row * warpgroups * (64 + c_.tile_n)) +
                            (warpgroups == 1 ? costs.lone_step : 0);
    const double waiting = s_.k_steps > c_.stages ? costs.load_latency / (c_.stages - 1) : 0;
    return soft_max<2>(
        {products * product_factor(c_, problem_.types), step_loading(), waiting, costs.least_step});
  }

  /// Weighted by how slowly they are stored.
  double tile_bytes() const {
    const int size = size_of(problem_.c().element);
    if (problem_.c().rows_aligned(16)) {
      if (c_.route.transposed)
        return outputs_ * size * (size == 2 ? costs.transposed_store_factor : 1);
      return outputs_ * size * (c_.tile_n % 64 != 0 ? costs.trimmed_store_factor : 1);
    }
    const bool scattered = size == sizeof(float) && !c_.route.transposed;
    return outputs_ * size *
           (scattered ? costs.scattered_store_factor : costs.unaligned_store_factor);
  }

  double block_time() const {
    const double shared_steps = s_.shared_tiles > 0 ? s_.span.value() : 0;
    const double unshared =
        c_.splits == TileSchedule::stream_k ? costs.unshared_line * requests_ * blocks_ : 0;
    const double changes = waves_ - (s_.shared_tiles > 0 ? 0 : 1);
    return static_cast<double>(c_.longest_queue()) * step() + shared_steps * unshared +
           changes * (costs.tile_change + costs.tile_change_per_byte * tile_bytes());
  }

  double memory_time() const {
    const double inputs = c_.route.repack.a.result.bytes() + c_.route.repack.b.result.bytes();
    // A wave of blocks covers about a square of C, and reads that many rows and columns.
    const double wave_bytes = 2 * std::sqrt(blocks_ * outputs_) * s_.k_steps *
                              stages_per_step(problem_.types) * row_bytes;
    const double reread = inputs > static_cast<double>(device_.l2_bytes) / 2
                              ? std::max(0.0, waves_ * wave_bytes - inputs)
                              : 0;
    const double bytes =
        inputs + costs.reread_share * reread + costs.written_byte_share * problem_.c().bytes();
    return bytes / (device_.memory_gbps * 1e3 * costs.memory_efficiency);
  }

  double ending() const {
    const bool shares = s_.shared_tiles > 0;
    const double bytes = shares ? outputs_ * sizeof(float) : tile_bytes();
    const double store = costs.last_store_per_byte * bytes +
                         costs.last_store_per_gpu_byte * bytes * blocks_ / c_.cluster.k;
    if (c_.cluster.k > 1)
      return store + costs.cluster_split + costs.cluster_split_per_output * outputs_;
    if (!shares) return store;
    const int slots =
        s_.shared_workers + (c_.splits == TileSchedule::stream_k ? s_.shared_tiles : 0);
    return store + costs.split + costs.split_per_gpu_byte * bytes * slots * c_.cluster.size();
  }

  const PersistentConfig& c_;
  const TileSchedule& s_;
  const Problem& problem_;
  const Device& device_;
  double blocks_, waves_, a_lines_, b_lines_, requests_, outputs_;
};

/// A copy runs at about two thirds of the memory's pin bandwidth, after a launch of its own.
double repack_time(const Repack& repack, const Device& device) {
  double bytes = 0;
  for (const RepackedOperand* operand : {&repack.a, &repack.b}) {
    if (operand->repacking != Repacking::none)
      bytes += operand->source.bytes() + operand->result.bytes();
  }
  return repack.any() ? 2 + bytes / (device.memory_gbps * 1e3 * 0.67) : 0;
}

}  // namespace

double estimate_us(const PersistentConfig& config, const Problem& problem, const Device& device) {
  return Estimate(config, problem, device).total() + repack_time(config.route.repack, device);
}

}  // namespace gemm::hopper
