// What the Hopper rungs below wgmma_persistent share: a block for each tile, and their
// registration.
#pragma once

#include <string>

#include "device/launch.cuh"
#include "device/tile_schedule.hpp"
#include "hopper/fragment_store.cuh"
#include "hopper/main_loop.cuh"
#include "hopper/producer.cuh"

namespace gemm::hopper {

template <class Out>
struct SingleTileParams {
  TileLoad a, b;
  Output<Out> out;
  TileSchedule schedule;

  __device__ BoxOrigin origin() const {
    const TilePlace place = schedule.locate(static_cast<int>(blockIdx.x));
    return {place.col * schedule.size.n, place.row * schedule.size.m, 0};
  }
};

/// A warp fills the ring's next stage with both operands. The ring has two producers' arrivals.
template <class Tile, class Out>
__device__ __forceinline__ void load_both(StageRing& ring, const SingleTileParams<Out>& p,
                                          uint32_t stages, BoxOrigin tile, int step) {
  Producer(p.a, stages, Tile::stage_bytes, tile.row, 0).load(ring, step);
  Producer(p.b, stages + Tile::a_bytes, Tile::stage_bytes, tile.col, 0).load(ring, step);
  ring.advance();
}

template <class Tile, class Out>
Kernel single_tile_kernel(const std::string& name, Types types, int rung,
                          void (*function)(SingleTileParams<Out>), int threads, int stages) {
  const auto offer = [=](const Problem& problem, const Device& /*device*/) {
    const Repack repack =
        plan_repack(problem, align_if_needed(problem.a()), align_if_needed(problem.b()));
    if (const char* obstacle = tma_obstacle(problem, repack)) return decline(obstacle);
    const auto schedule = make_schedule(problem, {Tile::m, Tile::n, row_bytes / 2}, INT32_MAX);
    if (!schedule) return decline("has too many tiles for one grid");
    const LaunchShape shape{dim3(schedule->workers), threads,
                            static_cast<size_t>(fixed_shared_bytes + stages * Tile::stage_bytes)};
    const auto run = [=](const Operands& o, const Queue& queue) {
      run_repack(repack, o, queue.workspace, queue.stream);
      launch(function, shape, queue.stream,
             SingleTileParams<Out>{
                 make_tile_load(repack.a, repack.a.data(o.a, queue.workspace), Tile::m),
                 make_tile_load(repack.b, repack.b.data(o.b, queue.workspace), Tile::n),
                 make_output<Out>(problem, o), *schedule});
    };
    const std::string config = std::to_string(Tile::m) + 'x' + std::to_string(Tile::n);
    const auto prepare = [=] {
      prepare_repack(repack);
      return Plan{run, prepare_launch(function, shape)};
    };
    return Offer{{{config, 0, repack.workspace_bytes, prepare}}, {}};
  };
  return {{name, types, Architectures::hopper(), rung}, offer};
}

}  // namespace gemm::hopper
