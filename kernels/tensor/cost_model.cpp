// A launch and one trip to memory, then the slower of the busiest SM and the memory system.
#include "tensor/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "device/math.hpp"

namespace gemm::tensor {

namespace {

/// The time of a launch whose busiest SM runs `steps` steps in `blocks` blocks.
double launch_us(const Problem& p, const Device& device, const TileShape& tile, double blocks,
                 double steps) {
  const bool aligned = p.types != Types::e4m3 && p.a().rows_aligned(16) && p.b().rows_aligned(16);
  const double load_cycles = tile.stage_bytes() / (aligned ? 32.0 : 8.0);
  const double mma_cycles = tile.m * tile.n * tile.k_bytes / 2200.0;
  const double cycles = steps * std::max(load_cycles, mma_cycles) + blocks * tile.sums_bytes() / 32;
  const double memory_us = p.bytes() / (0.9e3 * device.memory_gbps);
  return 4.4 + std::max(cycles / (device.clock_ghz * 1e3), memory_us);
}

}  // namespace

int64_t tile_count(const Problem& p, const TileShape& tile) {
  return ceil_div(p.m, tile.m) * ceil_div(p.n, tile.n) * p.batch;
}

int resident_blocks(const Device& device, const TileShape& tile, int shared_bytes) {
  constexpr int reserved_bytes = 1024;
  constexpr int sm_registers = 65536;
  const int registers = std::min(255, 64 + tile.m * tile.n * tile.warps_k * 3 / 2 / tile.threads());
  return std::min(static_cast<int>(device.shared_per_sm / (shared_bytes + reserved_bytes)),
                  sm_registers / (registers * tile.threads()));
}

double estimate_us(const Problem& p, const Device& device, const TileShape& tile,
                   const ClusterChoice& choice) {
  const auto blocks =
      static_cast<double>(ceil_div(tile_count(p, tile) * choice.splits, device.sm_count));
  const double steps = static_cast<double>(choice.split_depth) / step_depth(tile, p.types);
  return launch_us(p, device, tile, blocks, blocks * steps) + (choice.splits > 1 ? 0.7 : 0);
}

double estimate_us(const Problem& p, const Device& device, const TileShape& tile,
                   const ScheduleChoice& choice) {
  const TileSchedule& s = choice.schedule;
  const double whole = ceil_div(s.whole_tiles, device.sm_count);
  const double parts = ceil_div(s.shared_workers, device.sm_count);
  return launch_us(p, device, tile, whole + parts, whole * s.k_steps + parts * s.span.value()) +
         (s.shared_tiles > 0 ? 4 : 1);
}

}  // namespace gemm::tensor
