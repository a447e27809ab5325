// The cost model of wgmma_persistent: a block's steps at the pace of the slowest unit they need,
// overlapped with the memory traffic, between a fixed start and the last tile's stores.
#include "hopper/persistent_cost.hpp"

#include <algorithm>
#include <cmath>

#include "core/activation.hpp"
#include "device/fitted.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

/// Times in microseconds, and factors.
struct Costs {
  GEMM_FITTED(persistent, start);
  GEMM_FITTED(persistent, cluster_start);
  GEMM_FITTED(persistent, eight_sharers_start);
  GEMM_FITTED(persistent, product_per_output);  // one stage's wgmma
  GEMM_FITTED(persistent, operand_row);         // wgmma reading it from shared memory
  GEMM_FITTED(persistent, lone_step);           // one warpgroup has nobody to hide its waits
  GEMM_FITTED(persistent, split_factor);        // on the products, for f32_split
  GEMM_FITTED(persistent, fp8_factor);
  GEMM_FITTED(persistent, column_scales_factor);  // on that: each sum has a factor of its own
  GEMM_FITTED(persistent, register_a_factor);
  GEMM_FITTED(persistent, wide_register_a_factor);
  GEMM_FITTED(persistent, full_gpu_share);     // more time for the products if every SM is busy
  GEMM_FITTED(persistent, delivery);           // a block receiving one line
  GEMM_FITTED(persistent, l2_request);         // L2 serving one line
  GEMM_FITTED(persistent, same_line_request);  // L2 serving one line to one more block
  GEMM_FITTED(persistent, pair_saving);  // of the requests for a tile that two neighbours load
  GEMM_FITTED(persistent, narrow_row_factor);  // on the lines of a matrix whose rows share them
  GEMM_FITTED(persistent, load_latency);       // shared among the stages in flight
  GEMM_FITTED(persistent, multicast_latency);
  GEMM_FITTED(persistent, first_step_share);  // of a step's loading, before the first product
  GEMM_FITTED(persistent, memory_efficiency);
  GEMM_FITTED(persistent, written_byte_share);  // a written byte against a read one
  GEMM_FITTED(persistent, unwritten_share);     // of L2, that still holds outputs at the end
  GEMM_FITTED(persistent, prefetch_loss);       // more traffic for C, if a wave of it fills L2
  GEMM_FITTED(persistent, reread_share);        // of the operand bytes that later waves need again
  GEMM_FITTED(persistent, seam_share);  // of the lines in two tiles, that both read from memory
  GEMM_FITTED(persistent, tile_change);
  GEMM_FITTED(persistent, tile_change_per_byte);
  GEMM_FITTED(persistent, c_latency);            // the least that a tile takes if it reads C
  GEMM_FITTED(persistent, epilogue_per_output);  // where no other warpgroup hides it
  GEMM_FITTED(persistent, activation_per_output);
  GEMM_FITTED(persistent, pingpong_per_output);    // a lone warpgroup finishing a tile
  GEMM_FITTED(persistent, pingpong_change_share);  // of a tile change, that it does not hide
  GEMM_FITTED(persistent, last_store_per_byte);
  GEMM_FITTED(persistent, unaligned_store_factor);
  GEMM_FITTED(persistent, scattered_store_factor);  // unaligned FP32 rows, a float at a time
  GEMM_FITTED(persistent, transposed_store_factor);
  GEMM_FITTED(persistent, trimmed_store_factor);  // where a tile ends inside a line of C
  GEMM_FITTED(persistent, cluster_split_per_output);
  GEMM_FITTED(persistent, cluster_split_per_block);
  GEMM_FITTED(persistent, split);
  GEMM_FITTED(persistent, stream);  // more than an even split
  GEMM_FITTED(persistent, split_per_gpu_byte);
  GEMM_FITTED(persistent,
              unshared_share);  // of the lines that stream-K would read if it shared none
};

const Costs costs;

/// The largest of some times, or more where they are close: the `power`-norm.
template <int power>
double soft_max(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) {
    double product = 1;
    for (int i = 0; i < power; ++i) product *= time;
    sum += product;
  }
  static_assert(power == 2 || power == 4, "roots are quicker than powers");
  return power == 2 ? std::sqrt(sum) : std::sqrt(std::sqrt(sum));
}

/// The mean part of a tile's `extent` that lies inside a matrix of this `size`.
double mean_extent(int64_t size, int extent) {
  return static_cast<double>(size) / static_cast<double>(ceil_div(size, extent));
}

/// The share of a box's rows that lie in two 128-byte lines.
double straddling(const RepackedOperand& operand, int extent) {
  const Storage& s = operand.result;
  const int size = size_of(s.element);
  const int tile_pitch = operand.k_major() || s.cols <= extent ? 0 : extent * size;
  const int64_t offsets = s.ld * size | s.alignment | tile_pitch | row_bytes;
  const int64_t over = std::min<int64_t>(s.cols * size, row_bytes) - (offsets & -offsets);
  return static_cast<double>(std::max<int64_t>(0, over)) / row_bytes;
}

/// The bytes of an operand in lines that belong to two tiles.
double seam_bytes(const RepackedOperand& operand, int extent) {
  if (operand.k_major()) return 0;
  const Storage& s = operand.result;
  return s.bytes() * straddling(operand, extent) * row_bytes / (extent * size_of(s.element));
}

/// The lines of an operand that one stage touches.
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
  return rows * (1 + straddling(operand, extent)) *
         (s.cols * size < row_bytes && !operand.k_major() ? costs.narrow_row_factor : 1);
}

/// How much longer than 16-bit products a step's products take, with their waits.
double product_factor(const Route& route, const Variant& variant, int tile_n, Types types) {
  if (variant.scale_use == ScaleUse::by_column)
    return costs.fp8_factor * costs.column_scales_factor;
  if (types == Types::e4m3) return variant.fast_accum ? 1 : costs.fp8_factor;
  double registers = 1;
  if (route.a_in_registers)
    registers = tile_n <= 128 ? costs.register_a_factor : costs.wide_register_a_factor;
  if (types != Types::f32_split) return registers;
  return registers * costs.split_factor / (route.repack.scans ? 2 : 1);
}

double step_products(int tile_m, int tile_n) {
  const int warpgroups = tile_m / 64;
  return soft_max<4>({costs.product_per_output * tile_m * tile_n,
                      costs.operand_row * warpgroups * (64 + tile_n)}) +
         (warpgroups == 1 ? costs.lone_step : 0);
}

/// How much slower than the best that C is stored.
double store_factor(const Storage& c, bool transposed, int tile_n) {
  const int size = size_of(c.element);
  if (!c.rows_aligned(16)) {
    return size == sizeof(float) && !transposed ? costs.scattered_store_factor
                                                : costs.unaligned_store_factor;
  }
  if (transposed) return size == 2 ? costs.transposed_store_factor : 1;
  return tile_n % 64 != 0 ? costs.trimmed_store_factor : 1;
}

double memory_time(double read_bytes, double written_bytes, const Device& device) {
  return (read_bytes + costs.written_byte_share * written_bytes) /
         (device.memory_gbps * 1e3 * costs.memory_efficiency);
}

/// A copy runs at about two thirds of the memory's pin bandwidth, after a launch of its own.
double repack_time(const Repack& repack, const Device& device) {
  double bytes = 0;
  for (const RepackedOperand* operand : {&repack.a, &repack.b}) {
    if (operand->repacking != Repacking::none)
      bytes += operand->source.bytes() + operand->result.bytes();
  }
  return repack.any() ? 2 + bytes / (device.memory_gbps * 1e3 * 0.67) : 0;
}

double start_time(const ClusterShape& cluster, double loading_us) {
  return (cluster.size() > 1 ? costs.cluster_start : 0) +
         (cluster.sharers() == 8 ? costs.eight_sharers_start : 0) +
         costs.first_step_share * loading_us;
}

}  // namespace

/// One configuration's work, in the quantities that its time depends on.
class TileCost::Estimate {
 public:
  Estimate(const TileCost& tile, const PersistentConfig& config)
      : t_(tile),
        c_(config),
        s_(config.schedule),
        blocks_(s_.workers * c_.cluster.size()),
        waves_(waves(s_)),
        requests_(count_requests()),
        step_loading_(soft_max<2>({t_.loading_us(requests_, blocks_), same_line_time()})) {}

  double total() const {
    return start_time(c_.cluster, step_loading_) + soft_max<4>({block_time(), traffic_time()}) +
           ending();
  }

 private:
  /// Two neighbouring blocks sit on one pair of SMs, whose requests for the same line are merged.
  double count_requests() const {
    if (c_.cluster.size() > 1) return t_.a_lines_ / c_.cluster.n + t_.b_lines_ / c_.cluster.m;
    if (s_.whole_tiles == 0 && !c_.pairs_tiles()) return t_.a_lines_ + t_.b_lines_;
    const bool share_b = s_.band_rows.value() > 1;
    // In an odd run of tiles that share, the last has no partner.
    const int run = share_b ? s_.band_rows.value() : s_.tile_cols;
    const double paired = static_cast<double>(run - run % 2) / run;
    return t_.a_lines_ + t_.b_lines_ -
           paired * costs.pair_saving * (share_b ? t_.b_lines_ : t_.a_lines_);
  }

  /// A thin operand's step has few lines, which all the blocks ask of the same parts of L2.
  double same_line_time() const {
    const Problem& p = t_.problem_;
    const int parts = c_.cluster.k * (s_.whole_tiles == 0 ? std::max(1, c_.splits) : 1);
    const double of_a = t_.a_lines_ / static_cast<double>(c_.cluster.n * c_.route.rows(p));
    const double of_b = t_.b_lines_ / static_cast<double>(c_.cluster.m * c_.route.cols(p));
    return costs.same_line_request * std::max(of_a, of_b) * blocks_ /
           static_cast<double>(parts * p.batch);
  }

  /// What reading C and an epilogue add to each tile.
  double fusion(double steps_us) const {
    const Problem& p = t_.problem_;
    const bool reads_c = t_.reads_c_;
    const double waiting = reads_c ? soft_max<2>({steps_us, costs.c_latency}) - steps_us : 0;
    const bool hidden = c_.stagger(p.types) > 0 || !(reads_c || p.has_d());
    return waiting + (hidden ? 0 : costs.epilogue_per_output * t_.outputs_) + activation();
  }

  double activation() const {
    const Epilogue epilogue = t_.problem_.epilogue;
    return activates(epilogue)
               ? costs.activation_per_output * t_.outputs_ / (facts_of(epilogue).gated ? 2 : 1)
               : 0;
  }

  /// The operand bytes of so many tiles, if they cover about a square of C.
  double square_bytes(double tiles) const {
    return 2 * std::sqrt(tiles * t_.outputs_) * s_.k_steps * c_.route.stages_of(c_.route.first()) *
           row_bytes;
  }

  /// Stream-K's blocks are at different K, so each reads from memory what L2 cannot keep.
  double stream_time(double step_us) const {
    if (c_.splits != TileSchedule::stream_k) return 0;
    const double bytes = square_bytes(s_.shared_tiles * c_.cluster.size());
    const double missing = bytes / (bytes + static_cast<double>(t_.device_.l2_bytes));
    const double reading = memory_time(missing * requests_ * blocks_ * row_bytes, 0, t_.device_);
    return s_.span.value() * (soft_max<4>({step_us, costs.unshared_share * reading}) - step_us);
  }

  double block_time() const {
    const double step_us = t_.step_us(c_.cluster, blocks_, step_loading_, c_.stages);
    const double tile_us = s_.k_steps * step_us / c_.cluster.k;
    const double changes = waves_ - (s_.shared_tiles > 0 ? 0 : 1);
    if (c_.pingpong) {
      const double finish_us = costs.pingpong_per_output * t_.outputs_ + activation();
      return tile_us + changes * (soft_max<4>({tile_us, finish_us}) + t_.least_change_us()) +
             activation();
    }
    return static_cast<double>(c_.longest_queue()) * step_us + stream_time(step_us) +
           waves_ * fusion(tile_us) + changes * t_.tile_change_us();
  }

  double traffic_time() const {
    const double inputs = t_.input_bytes_;
    const double reread = inputs > static_cast<double>(t_.device_.l2_bytes) / 2
                              ? std::max(0.0, waves_ * square_bytes(blocks_) - inputs)
                              : 0;
    // Blocks of one cluster keep in step.
    const double seams = (s_.size.m < c_.route.rows(t_.problem_) ? t_.a_seams_ / c_.cluster.m : 0) +
                         (s_.size.n < c_.route.cols(t_.problem_) ? t_.b_seams_ / c_.cluster.n : 0);
    const double wave_bytes = blocks_ * t_.outputs_ * size_of(t_.problem_.c().element);
    const double lost =
        c_.prefetches_c && t_.problem_.adds_c
            ? costs.prefetch_loss * wave_bytes / static_cast<double>(t_.device_.l2_bytes)
            : 0;
    return memory_time(inputs + costs.reread_share * reread + costs.seam_share * seams,
                       t_.output_bytes_ * (1 + lost), t_.device_);
  }

  double ending() const {
    if (s_.shared_tiles == 0) {
      const int others = c_.cluster.k - 1;
      return t_.last_store_us() + costs.cluster_split_per_block * others +
             (others > 0 ? costs.cluster_split_per_output * t_.outputs_ : 0);
    }
    const bool streams = c_.splits == TileSchedule::stream_k;
    const int slots = (s_.shared_workers + (streams ? s_.shared_tiles : 0)) * c_.cluster.size();
    return (costs.split + (streams ? costs.stream : 0) + t_.partial_sums_us(slots)) *
           (c_.route.transposed ? std::max(1.0, costs.transposed_store_factor) : 1);
  }

  const TileCost& t_;
  const PersistentConfig& c_;
  const TileSchedule& s_;
  double blocks_, waves_, requests_, step_loading_;
};

TileCost::TileCost(const Route& route, const Variant& variant, int tile_n, const Problem& problem,
                   const Device& device)
    : route_(route),
      problem_(problem),
      device_(device),
      tile_m_(variant.tile_m),
      tile_n_(tile_n),
      k_steps_(static_cast<double>(ceil_div(problem.k, step_elements(problem.types)))),
      a_lines_(route.stages_of(route.first()) * lines_per_stage(route.first(), tile_m_)),
      b_lines_(route.stages_of(route.second()) * lines_per_stage(route.second(), tile_n)),
      a_seams_(seam_bytes(route.first(), tile_m_)),
      b_seams_(seam_bytes(route.second(), tile_n)),
      outputs_(mean_extent(route.rows(problem), tile_m_) *
               mean_extent(route.cols(problem), tile_n)),
      tile_bytes_(outputs_ * size_of(problem.output()) *
                  store_factor(problem.c(), route.transposed, tile_n)),
      products_us_(step_products(tile_m_, tile_n) *
                   product_factor(route, variant, tile_n, problem.types)),
      delivering_us_(costs.delivery * (a_lines_ + b_lines_)),
      input_bytes_((route.repack.a.result.bytes() + route.repack.b.result.bytes()) *
                   (route.repack.scans ? double{fp16_parts} / bf16_parts : 1)),
      output_bytes_(std::max(0.0, problem.d().bytes() - costs.unwritten_share *
                                                            static_cast<double>(device.l2_bytes)) +
                    (problem.adds_c ? problem.c().bytes() / costs.written_byte_share : 0)),
      least_traffic_us_(memory_time(input_bytes_, output_bytes_, device)),
      fixed_us_(costs.start + repack_time(route.repack, device)),
      reads_c_(expects_to_read_c(problem)),
      pingpongs_(variant.pingpongs) {}

double TileCost::loading_us(double requests, double blocks) const {
  return soft_max<2>({delivering_us_, costs.l2_request * requests * blocks});
}

double TileCost::step_us(const ClusterShape& cluster, double blocks, double loading_us,
                         int stages) const {
  const double busy = blocks / device_.sm_count;
  const double latency = costs.load_latency + (cluster.sharers() > 1 ? costs.multicast_latency : 0);
  return soft_max<4>({products_us_ * (1 + costs.full_gpu_share * busy * busy), loading_us,
                      k_steps_ > stages ? latency / (stages - 1) : 0});
}

double TileCost::tile_change_us() const {
  return costs.tile_change + costs.tile_change_per_byte * tile_bytes_;
}

double TileCost::least_change_us() const {
  return tile_change_us() * (pingpongs_ ? std::min(1.0, costs.pingpong_change_share) : 1);
}

double TileCost::partial_sums_us(double slots) const {
  return (costs.last_store_per_byte + costs.split_per_gpu_byte * slots) * outputs_ * sizeof(float);
}

double TileCost::last_store_us() const { return costs.last_store_per_byte * tile_bytes_; }

double TileCost::estimate_us(const PersistentConfig& config) const {
  return Estimate(*this, config).total() + fixed_us_;
}

double TileCost::least_with(double block_us, double ending_us) const {
  constexpr double below_rounding = 1 - 1e-9;
  return (fixed_us_ + soft_max<4>({block_us, least_traffic_us_}) + ending_us) * below_rounding;
}

// Estimate::total(), without each term that depends on the configuration.
double TileCost::least_us() const {
  const double tiles = static_cast<double>(ceil_div(route_.rows(problem_), tile_m_)) *
                       static_cast<double>(ceil_div(route_.cols(problem_), tile_n_)) *
                       static_cast<double>(problem_.batch);
  const double waves = tiles / device_.sm_count;
  // Leaving SMs idle makes a step shorter, but by less than it adds steps.
  const double busy_factor = 1 + std::min(1.0, costs.full_gpu_share);
  const double evenly =
      waves * k_steps_ * soft_max<4>({products_us_ * busy_factor, delivering_us_});
  const double whole = std::ceil(waves) * k_steps_ * soft_max<4>({products_us_, delivering_us_});

  // Either each block takes whole tiles, or the steps are shared out evenly, and that has a price.
  const double sharing = std::min(costs.split, costs.cluster_split_per_output * outputs_);
  const double store = std::min(last_store_us(), partial_sums_us(0));
  const double changes = (std::ceil(waves) - 1) * least_change_us();
  return start_time({}, delivering_us_) +
         std::min(least_with(std::max(whole, evenly) + changes, store),
                  least_with(evenly + changes, store + sharing));
}

// The same, with what the cluster adds. A split has at least the blocks that whole tiles have.
TileCost::Bounds TileCost::least_us(const ClusterShape& cluster, double tiles, int stages) const {
  const double workers = device_.resident_clusters[cluster.size()];
  const double waves = std::ceil(tiles / workers), blocks = tiles / waves * cluster.size();
  const double requests =
      cluster.size() > 1
          ? a_lines_ / cluster.n + b_lines_ / cluster.m
          : std::max(0.0, a_lines_ + b_lines_ - costs.pair_saving * std::max(a_lines_, b_lines_));
  const double loading = loading_us(requests, blocks);
  const double step = step_us(cluster, blocks, loading, stages);
  const double start = start_time(cluster, loading), changes = (waves - 1) * least_change_us();
  const double last_wave = tiles - (waves - 1) * workers;
  return {start + least_with(waves * k_steps_ * step + changes, last_store_us()),
          start + least_with(tiles / workers * k_steps_ * step + changes,
                             costs.split + partial_sums_us(last_wave * cluster.size()))};
}

}  // namespace gemm::hopper
