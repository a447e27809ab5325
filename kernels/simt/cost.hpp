// The schedules worth trying for an FMA kernel's tile, and an estimate of each one's time.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "device/tile_schedule.hpp"
#include "gemm/device.hpp"

namespace gemm::simt {

struct TileCost {
  TileSize size;
  int fma_warps, blocks_per_sm;
  double fma_share;  // of the SM's peak, in the main loop
  double tile_us;    // FMAs stand still this long for each tile
  double start_us;   // launch, first loads and last stores
};

/// How many blocks share an SM, of the `wanted` that its registers allow.
inline int blocks_that_fit(const Device& device, size_t shared_bytes, int wanted) {
  constexpr size_t reserved_per_block = 1024;
  const size_t fit = device.shared_per_sm / (shared_bytes + reserved_per_block);
  return std::clamp(static_cast<int>(fit), 1, wanted);
}

struct NamedSchedule {
  std::string suffix;
  TileSchedule schedule;
};

inline std::vector<NamedSchedule> useful_schedules(const TileCost& cost, const Problem& problem,
                                                   const Device& device) {
  const int workers = device.sm_count * cost.blocks_per_sm;
  const auto whole = make_schedule(problem, cost.size, workers);
  if (!whole) return {};
  std::vector<NamedSchedule> result = {{"", *whole}};
  const int last_wave = whole->whole_tiles % workers;
  if (last_wave == 0) return result;

  constexpr size_t max_splits_tried = 3;
  for (int most = std::min(workers / last_wave, whole->k_steps);
       most >= 2 && result.size() <= max_splits_tried; most /= 2) {
    const int splits = ceil_div(whole->k_steps, ceil_div(whole->k_steps, most));
    const std::string suffix = "_split" + std::to_string(splits);
    const auto split = make_schedule(problem, cost.size, workers, splits);
    if (split && suffix != result.back().suffix) result.push_back({suffix, *split});
  }
  if (const auto stream = make_schedule(problem, cost.size, workers, TileSchedule::stream_k)) {
    result.push_back({"_stream", *stream});
  }
  return result;
}

inline double memory_us(double bytes, const Device& device) {
  constexpr double share_of_pins = 0.92;
  return bytes / (device.memory_gbps * 1e3 * share_of_pins);
}

/// A further kernel that only moves data.
inline double pass_us(size_t bytes, const Device& device) {
  constexpr double start_us = 2;
  return start_us + memory_us(static_cast<double>(bytes), device);
}

inline double estimate_us(const TileCost& cost, const TileSchedule& s, const Problem& problem,
                          const Device& device) {
  const double fmas_per_us = (device.capability == 80 ? 64 : 128) * device.clock_ghz * 1e3;

  const int whole_tiles = waves(s);
  const bool shares = s.shared_tiles > 0;
  const double steps = double{1} * whole_tiles * s.k_steps + (shares ? s.span.value() : 0);
  const double step_fmas = double{1} * cost.size.m * cost.size.n * cost.size.k;
  const int sharing_an_sm = ceil_div(s.workers, device.sm_count);
  // With one warp to each of an SM's four schedulers, nothing fills its stalls.
  const double share = cost.fma_share * (sharing_an_sm * cost.fma_warps <= 4 ? 0.7 : 1);
  const double compute_us = steps * sharing_an_sm * step_fmas / (fmas_per_us * share) +
                            (whole_tiles + (shares ? 1 : 0)) * cost.tile_us;
  const double reduce_us = shares ? pass_us(2 * s.workspace_bytes(), device) : 0;
  // Blocks store in step, so about half of C's traffic is not hidden; and none, if they read it.
  const double c_bytes = problem.c().bytes() * (problem.adds_c ? 2 : 1);
  // Where the two limits are close, neither quite hides the other.
  const double traffic_us = memory_us(problem.bytes(), device);
  const double work_us = std::sqrt(std::hypot(compute_us * compute_us, traffic_us * traffic_us));
  return cost.start_us + work_us + memory_us(problem.adds_c ? c_bytes : c_bytes / 2, device) +
         reduce_us;
}

}  // namespace gemm::simt
