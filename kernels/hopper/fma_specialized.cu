// FP32 on Hopper with three kinds of warps: one warpgroup loads, one writes C, and two issue almost
// nothing but FMAs and shared-memory reads. Limited by those reads and by register banks.
#include "hopper/fma_producer.cuh"
#include "hopper/fma_staging.cuh"
#include "hopper/tensor_map.hpp"

namespace gemm::hopper {
namespace {

using simt::ScheduledArgs;
using simt::WarpTile;

constexpr int fma_threads = 2 * warpgroup_threads;
constexpr int block_threads = fma_threads + 2 * warpgroup_threads;

template <class TileType, int FmaPercent, int Unroll = 0>
struct Config {
  using Tile = TileType;
  static_assert(Tile::threads == fma_threads, "a tile must be shared among eight warps");
  static constexpr int fma_percent = FmaPercent, unroll = Unroll;

  // Shared memory holds the stages, the staged tile and the barriers, in this order.
  static constexpr int shared_limit = 227 * 1024;
  static constexpr int stage_bytes = simt::Stage<Tile>::bytes;
  static constexpr int staged_bytes = StagedTile<Tile>::floats * sizeof(float);
  static constexpr int other_bytes = staged_bytes + StageRing::barrier_bytes + Barrier::bytes;
  static constexpr int stages = std::min((shared_limit - other_bytes) / stage_bytes, 6);
  static constexpr int shared_bytes = stages * stage_bytes + other_bytes;
  static_assert(stages >= 2, "a tile must leave room for two stages");
  static_assert(Tile::k % 8 == 0, "panels must start on the 128-byte boundaries that TMA needs");
};

template <class Config, class Tile = typename Config::Tile>
__device__ __forceinline__ void multiply_tiles(const ScheduledArgs& args, float* buffers,
                                               StageRing& ring, StagedTile<Tile>& staged) {
  const simt::Stage<Tile> stages(buffers, threadIdx.x);
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
    simt::Accumulator<Tile> accumulator;
#pragma unroll 1
    for (int step = work.k_begin; step < work.k_end; ++step) {
      const int stage = ring.take();
      if constexpr (Config::unroll == 0) {
        accumulator.template multiply<Tile::slice_k>(stages[stage].a, stages[stage].b, {});
      } else {
        accumulator.template multiply_rolled<Tile::slice_k, Config::unroll>(stages[stage].a,
                                                                            stages[stage].b, {});
      }
      __syncwarp();
      ring.release(stage);
    }
    staged.put(accumulator, work.slot < 0 ? args.out.alpha : 1, threadIdx.x);
  }
}

template <class Config, class Tile = typename Config::Tile>
__global__ void __launch_bounds__(block_threads, 1)
    fma_specialized(const __grid_constant__ ScheduledArgs args,
                    const __grid_constant__ OperandMaps maps) {
  extern __shared__ __align__(128) float buffers[];
  float* staged_buffer = buffers + Config::stages * simt::Stage<Tile>::floats;
  const uint32_t barriers = shared_offset(staged_buffer) + Config::staged_bytes;
  const Barrier drained{barriers + StageRing::barrier_bytes};
  StageRing ring(barriers, Config::stages);
  StagedTile<Tile> staged(staged_buffer, drained);

  const int warp = warp_index();
  if (threadIdx.x == 0) {
    drained.init(warpgroup_threads);
    ring.init(producer_arrivals, fma_threads / warp_threads);
  } else if (threadIdx.x == warp_threads) {
    if (args.a.access == simt::Access::runs) prefetch_map(maps.a);
    if (args.b.access == simt::Access::runs) prefetch_map(maps.b);
  }
  __syncthreads();

  const unsigned thread = threadIdx.x % warpgroup_threads;
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  if (warp < fma_threads / warp_threads) {
    claim_registers<200>();
    multiply_tiles<Config>(args, buffers, ring, staged);
  } else if (warp < (fma_threads + warpgroup_threads) / warp_threads) {
    give_up_registers<56>();
    for (Work work{}; queue.next(args.schedule, work);) {
      produce<Tile>(args, maps, args.task<Tile>(work), shared_offset(buffers), ring, thread);
    }
    let_next_kernel_start();
    commit_copies();
    wait_for_copies<0>();
  } else {
    give_up_registers<56>();
    for (Work work{}; queue.next(args.schedule, work);) {
      staged.drain(args.destination<Tile>(work), thread);
    }
  }
}

template <class Layout>
CUtensorMap map_of(const Storage& storage, const simt::Operand& operand) {
  if (operand.access != simt::Access::runs) return {};
  return make_tensor_map(storage, operand.first,
                         {Layout::Panel::pitch, Layout::depth, CU_TENSOR_MAP_SWIZZLE_NONE});
}

template <class Config>
void add_config(Offer& offer, const Problem& problem, const Device& device) {
  using Tile = typename Config::Tile;
  using Stage = simt::Stage<Tile>;
  const simt::TileCost cost{{Tile::m, Tile::n, Tile::k}, 1, Config::fma_percent / 100.0, 0.5, 4};
  const auto prepare = [problem](const TileSchedule& schedule) {
    const LaunchShape shape{dim3(schedule.workers), block_threads, Config::shared_bytes};
    const auto enqueue = [=](const Operands& operands, const Queue& queue) {
      const auto args = simt::make_scheduled_args(problem, schedule, operands, queue.workspace);
      const OperandMaps maps{map_of<typename Stage::A>(problem.a(), args.a),
                             map_of<typename Stage::B>(problem.b(), args.b)};
      launch(fma_specialized<Config>, shape, queue.stream, args, maps);
      reduce_shared_tiles(schedule, args.partials, problem, operands, queue.stream, true);
    };
    return Plan{enqueue, prepare_launch(fma_specialized<Config>, shape)};
  };
  const std::string unroll = Config::unroll == 0 ? "" : "_u" + std::to_string(Config::unroll);
  simt::add_candidates(offer, Tile::name() + unroll, cost, problem, device, prepare);
}

template <class... Configs>
Offer offer(const Problem& problem, const Device& device) {
  if (!within_tma_range(problem.a()) || !within_tma_range(problem.b())) {
    return decline("a size or a stride is beyond TMA's range");
  }
  Offer result;
  (add_config<Configs>(result, problem, device), ...);
  return simt::or_too_large(result);
}

const Registration registration({{"fma_specialized", Types::f32, Architectures::hopper(), 0, true,
                                  true},
                                 offer<Config<WarpTile<128, 256, 16, 64, 64, 16, 8>, 86>,
                                       Config<WarpTile<128, 256, 16, 64, 64, 8, 16>, 85>,
                                       Config<WarpTile<128, 256, 8, 64, 64, 16, 8>, 85>,
                                       Config<WarpTile<128, 256, 16, 64, 64, 16, 8>, 85, 2>,
                                       Config<WarpTile<128, 256, 16, 64, 64, 8, 16>, 85, 2>,
                                       Config<WarpTile<128, 128, 16, 32, 64, 8, 8>, 80>,
                                       Config<WarpTile<128, 64, 32, 64, 32, 8, 8, 2>, 79>,
                                       Config<WarpTile<64, 64, 64, 32, 64, 8, 8, 4>, 78>,
                                       Config<WarpTile<32, 64, 64, 32, 64, 8, 8, 8>, 72>,
                                       Config<WarpTile<16, 64, 64, 16, 64, 4, 8, 8>, 60>,
                                       Config<WarpTile<16, 32, 128, 16, 32, 4, 4, 8>, 45>>});

}  // namespace
}  // namespace gemm::hopper
