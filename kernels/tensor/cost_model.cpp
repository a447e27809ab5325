// A launch takes a fixed time plus the slowest of four limits: the busiest SM's throughput, the
// chain of latencies through its blocks, DRAM and L2. The constants are in SM cycles unless named
// otherwise.
#include "tensor/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "device/fitted.hpp"
#include "device/math.hpp"

namespace gemm::tensor {
namespace {

GEMM_FITTED(mma, fixed_us);
GEMM_FITTED(mma, ramp_us);      // for each doubling of the SMs in use
GEMM_FITTED(mma, overlap);      // the limits combine as a norm of this order
GEMM_FITTED(mma, read_factor);  // times what the memory's pins need
GEMM_FITTED(mma, write_factor);
GEMM_FITTED(mma, split_sector_bytes);  // what a sector costs that two blocks write
GEMM_FITTED(mma, seam_share);          // of the lines that two tiles share: both read them
GEMM_FITTED(mma, per_l2_line);

// The throughput of an SM.
GEMM_FITTED(mma, per_stage_byte);
GEMM_FITTED(mma, per_fragment_byte);
GEMM_FITTED(mma, per_product);
GEMM_FITTED(mma, per_read_line);
GEMM_FITTED(mma, per_gathered_byte);
GEMM_FITTED(mma, per_sums_byte);
GEMM_FITTED(mma, finished_share);  // of that, when results are rounded before they are staged
GEMM_FITTED(mma, per_thread);
GEMM_FITTED(mma, per_written_line);
GEMM_FITTED(mma, per_exchanged_sum);

// The latencies of a block.
GEMM_FITTED(mma, step_latency);
GEMM_FITTED(mma, gather_latency);  // for each byte that a thread gathers
GEMM_FITTED(mma, refill_latency);
GEMM_FITTED(mma, pass_latency);
GEMM_FITTED(mma, c_latency);  // for each pass that waits for its own elements of C
GEMM_FITTED(mma, wave_latency);
GEMM_FITTED(mma, serial_share);  // of a block's throughput cost

// What the two ways of sharing out K add.
GEMM_FITTED(mma, cluster_latency);
GEMM_FITTED(mma, schedule_latency);
GEMM_FITTED(mma, reduce_latency);
GEMM_FITTED(mma, per_partial_byte);

/// What a launch asks of the GPU, however its blocks were scheduled.
struct Load {
  double blocks;      // in all
  double sm_blocks;   // on the busiest SM
  double steps;       // of an average block
  double step_bytes;  // of K that an average step really holds
  int shared_bytes;
  bool splits_k;
};

/// The 128-byte lines that `rows` runs of `bytes` touch, when they lie as in `storage`.
double lines(double rows, double bytes, const Storage& storage) {
  const int64_t pitch = storage.ld * size_of(storage.element);
  const auto alignment = static_cast<double>(std::min<int64_t>(128, pitch & -pitch));
  return rows * std::max(1.0, (bytes + 128 - alignment) / 128);
}

/// The lines that one step reads of `width` rows of A or columns of B.
double operand_lines(double width, double step_bytes, const Storage& storage, bool k_major) {
  const int size = size_of(storage.element);
  return k_major ? lines(width, step_bytes, storage)
                 : lines(step_bytes / size, width * size, storage);
}

/// Whether an operand passes through registers, element by element.
bool is_gathered(const Storage& storage) {
  return storage.element == Element::e4m3 ||
         (size_of(storage.element) == 2 && !storage.rows_aligned(16));
}

double average_extent(int64_t size, int tile) {
  return static_cast<double>(size) / static_cast<double>(ceil_div(size, tile));
}

/// The bytes of an operand in lines that belong to two tiles of this `width`.
double seam_bytes(const Storage& storage, bool k_major, int width) {
  if (k_major || storage.cols <= width) return 0;
  const double bytes = width * size_of(storage.element);
  return storage.bytes() * (lines(1, bytes, storage) * 128 / bytes - 1);
}

/// The time that DRAM needs for the operands, and for what straddles two tiles.
double dram_us(const Problem& p, const Device& device, const TileShape& tile) {
  const auto rows = static_cast<double>(p.m * p.batch);
  const double written = rows * static_cast<double>(p.n) * size_of(p.output());
  const double seams =
      p.c().rows_aligned(32) ? 0 : rows * static_cast<double>(ceil_div(p.n, tile.n) - 1);
  const double read =
      p.bytes() - (p.adds_c ? 0 : written) +
      seam_share * (seam_bytes(p.a(), !p.trans_a, tile.m) + seam_bytes(p.b(), p.trans_b, tile.n));
  return (read_factor * read + write_factor * written + split_sector_bytes * seams) /
         (device.memory_gbps * 1e3);
}

struct BlockCost {
  double throughput;  // cycles for which it keeps an SM busy
  double latency;     // cycles from its start to its end
  double lines;       // that it reads
};

/// `extra` is work beyond loading, multiplying and storing.
BlockCost block_cost(const Problem& p, const TileShape& tile, const Load& load, double extra) {
  const double rows = average_extent(p.m, tile.m);
  const double cols = average_extent(p.n, tile.n);
  const double threads = tile.threads();
  const double step_lines = operand_lines(rows, load.step_bytes, p.a(), !p.trans_a) +
                            operand_lines(cols, load.step_bytes, p.b(), p.trans_b);
  const double gathered =
      ((is_gathered(p.a()) ? tile.m : 0) + (is_gathered(p.b()) ? tile.n : 0)) * tile.k_bytes;
  const double fragment_bytes = (tile.m * tile.warps_n + tile.n * tile.warps_m) * tile.k_bytes;
  const double products = tile.m * tile.n * tile.k_bytes * (p.types == Types::tf32 ? 1.2 : 1);
  const double step = per_stage_byte * tile.stage_bytes() + per_fragment_byte * fragment_bytes +
                      per_product * products + per_read_line * step_lines +
                      per_gathered_byte * gathered;

  const bool finished = tile.warps_k == 1 && !load.splits_k && holds_vectors(p.c()) && !p.adds_c;
  const double staging = finished ? finished_share : 1;
  const double written_lines = lines(rows, cols * size_of(p.output()), p.c());
  const double throughput =
      load.steps * step + staging * per_sums_byte * tile.sums_bytes() + per_thread * threads +
      (per_written_line + (p.adds_c ? per_read_line : 0)) * written_lines + extra;

  const double refills = std::max(0.0, load.steps / (tile.stages - 1) - 1);
  const double passes = rows * tile.n / 4 / threads;
  const double c_wait = p.adds_c && tile.fit == Fit::anything ? c_latency : 0;
  const double latency = load.steps * (step_latency + gather_latency * gathered / threads) +
                         refills * refill_latency + passes * (staging * pass_latency + c_wait) +
                         serial_share * throughput;
  return {throughput, latency, step_lines * load.steps};
}

double launch_us(const Problem& p, const Device& device, const TileShape& tile, const Load& load,
                 double extra_per_block) {
  const BlockCost block = block_cost(p, tile, load, extra_per_block);
  const double waves =
      std::ceil(load.sm_blocks / std::max(1, resident_blocks(device, tile, load.shared_bytes)));
  const double busiest_sm = load.sm_blocks * block.throughput;
  const double chain = waves * block.latency + (waves - 1) * wave_latency;
  const double l2 = per_l2_line * block.lines * load.blocks / device.sm_count;

  double limits = std::pow(dram_us(p, device, tile), overlap);
  for (const double cycles : {busiest_sm, chain, l2}) {
    limits += std::pow(cycles / (device.clock_ghz * 1e3), overlap);
  }
  return fixed_us + ramp_us * std::log2(std::min<double>(load.blocks, device.sm_count)) +
         std::pow(limits, 1 / overlap);
}

double average_step_bytes(const Problem& p, const TileShape& tile, double steps_per_tile) {
  return static_cast<double>(p.k) / step_depth(tile, p.types) / steps_per_tile * tile.k_bytes;
}

}  // namespace

int64_t tile_count(const Problem& p, const TileShape& tile) {
  return ceil_div(p.m, tile.m) * ceil_div(p.n, tile.n) * p.batch;
}

int resident_blocks(const Device& device, const TileShape& tile, int shared_bytes) {
  constexpr int reserved_bytes = 1024;
  return std::min(static_cast<int>(device.shared_per_sm / (shared_bytes + reserved_bytes)),
                  tile.register_blocks());
}

double estimate_us(const Problem& p, const Device& device, const TileShape& tile,
                   const ClusterChoice& choice) {
  const bool split = choice.splits > 1;
  const int64_t blocks = tile_count(p, tile) * choice.splits;
  const int sms = split ? device.resident_clusters[choice.splits] * choice.splits : device.sm_count;
  const double steps = static_cast<double>(choice.split_depth) / step_depth(tile, p.types);
  const Load load{static_cast<double>(blocks),
                  static_cast<double>(ceil_div(blocks, sms)),
                  steps,
                  average_step_bytes(p, tile, steps * choice.splits),
                  choice.shared_bytes,
                  split};
  if (!split) return launch_us(p, device, tile, load, 0);
  return launch_us(p, device, tile, load, per_exchanged_sum * tile.m * tile.n) +
         cluster_latency / (device.clock_ghz * 1e3);
}

double estimate_us(const Problem& p, const Device& device, const TileShape& tile,
                   const ScheduleChoice& choice) {
  const TileSchedule& s = choice.schedule;
  const double whole = ceil_div(s.whole_tiles, device.sm_count);
  const double parts = ceil_div(s.shared_workers, device.sm_count);
  const Load load{static_cast<double>(s.whole_tiles + s.shared_workers),
                  whole + parts,
                  (whole * s.k_steps + parts * s.span.value()) / (whole + parts),
                  average_step_bytes(p, tile, s.k_steps),
                  choice.shared_bytes,
                  s.shared_tiles > 0};
  const double partial_bytes =
      s.shared_workers * std::min<double>(tile.m, static_cast<double>(p.m)) * tile.n * 4;
  const double reduction =
      s.shared_tiles > 0 ? reduce_latency + per_partial_byte * partial_bytes : 0;
  return launch_us(p, device, tile, load, 0) +
         (schedule_latency + reduction) / (device.clock_ghz * 1e3);
}

}  // namespace gemm::tensor
