// The cost model of wgmma_persistent.
#include <algorithm>
#include <cmath>

#include "hopper/persistent_plan.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {
namespace {

double bytes_of(const Storage& s) {
  return static_cast<double>(s.rows) * static_cast<double>(s.cols) * size_of(s.element) *
         static_cast<double>(s.stride == 0 ? 1 : s.batch);
}

}  // namespace

double estimate_us(const Repack& repack, const Device& device) {
  double bytes = 0;
  for (const RepackedOperand* operand : {&repack.a, &repack.b}) {
    if (operand->repacking != Repacking::none)
      bytes += bytes_of(operand->source) + bytes_of(operand->result);
  }
  return repack.any() ? 2 + bytes / (device.memory_gbps * 850) : 0;
}

double estimate_us(const PersistentConfig& c, const Problem& p, const Device& device) {
  const TileSchedule& s = c.schedule;
  const double tiles = ceil_div(s.whole_tiles, s.workers) + (s.shared_tiles > 0 ? 1 : 0);
  const double steps =
      ceil_div(s.whole_tiles, s.workers) * static_cast<double>(ceil_div(s.k_steps, c.cluster.k)) +
      (s.shared_tiles > 0 ? s.span.value() : 0);
  const double products = p.types == Types::f32_split ? 6 : 1;
  const double mma = products *
                     std::max(c.tile_m * c.tile_n / 32.0, c.tile_m * (64 + c.tile_n) / 64.0 * 1.3) /
                     1650;
  const double stage = stages_per_step(p.types) * row_bytes;
  const double blocks = s.workers * c.cluster.size();
  const double rows =
      static_cast<double>(std::min<int64_t>(c.tile_m, c.route.transposed ? p.n : p.m));
  const double cols =
      static_cast<double>(std::min<int64_t>(c.tile_n, c.route.transposed ? p.m : p.n));
  const double load = std::max((rows + cols) * stage / 100e3,
                               blocks * (rows / c.cluster.n + cols / c.cluster.m) * stage / 5.5e6);
  const double busy = steps * std::max(mma, load) + tiles * rows * cols / 32768 * 1.5;
  const double memory = p.bytes() / (device.memory_gbps * 900);
  double time = 4.3 + std::hypot(busy, memory * 0.3);
  time = std::max(time, 4 + memory + busy * 0.05);
  if (c.cluster.size() > 1) time += 0.3;
  if (c.cluster.k > 1) time += 0.5;
  if (s.shared_tiles > 0) time += 2 + (s.shared_workers * c.cluster.size()) * rows * cols * 8 / 3e6;
  return time + estimate_us(c.route.repack, device) + (c.shallow ? 0.1 : 0);
}

}  // namespace gemm::hopper
