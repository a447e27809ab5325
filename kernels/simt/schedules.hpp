// The schedules worth trying for an FMA kernel's tiles.
#pragma once

#include <algorithm>
#include <string>

#include "cost/ranking.hpp"

namespace gemm::simt {

/// `fma_share` is the part of an SM's peak that its main loop reaches.
template <class Tile>
cost::Sketch sketch_of(const Device& device, double fma_share, int resident) {
  const int fmas_per_cycle = device.capability == 80 ? 64 : 128;
  cost::Sketch sketch;
  sketch.tile = {Tile::m, Tile::n, Tile::k};
  sketch.warps = Tile::threads / warp_threads;
  sketch.math_cycles =
      static_cast<float>(Tile::m * Tile::n * Tile::k / (fmas_per_cycle * fma_share));
  sketch.resident = resident;
  return sketch;
}

/// Adds whole tiles, and the useful ways to share out the last wave along K.
inline void add_schedules(cost::Ranking& ranking, cost::Sketch sketch, const Problem& problem,
                          const Device& device) {
  const int workers = device.sm_count * sketch.resident;
  sketch.cover(problem.m, problem.n, problem.k, problem.batch);
  if (!sketch.deal(workers)) return;
  ranking.add(sketch);
  const int last_wave = static_cast<int>(sketch.cluster_tiles) % workers;
  if (last_wave == 0) return;

  constexpr int most_splits_tried = 3;
  const int steps = static_cast<int>(sketch.k_steps);
  for (int most = std::min(workers / last_wave, steps), tried = 0;
       most >= 2 && tried < most_splits_tried; most /= 2) {
    const int splits = ceil_div(steps, ceil_div(steps, most));
    if (splits == sketch.splits || !sketch.deal(workers, splits)) continue;
    ranking.add(sketch);
    ++tried;
  }
  if (sketch.deal(workers, TileSchedule::stream_k)) ranking.add(sketch);
}

inline TileSchedule schedule_of(const cost::Sketch& sketch, const Problem& problem,
                                const Device& device) {
  return make_schedule(problem, sketch.tile, device.sm_count * sketch.resident, sketch.splits)
      .value();
}

inline constexpr const char* too_large = "the problem has more tiles than its schedule can count";

}  // namespace gemm::simt
