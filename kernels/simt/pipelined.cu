// cp.async copies tiles straight into a ring of shared buffers, several steps ahead and without
// registers. Blocks stay resident and share out the last wave along K. It takes any layout and
// batch. Limited by the issue slots that copies and barriers take from the FMAs.
#include "simt/async_loader.cuh"
#include "simt/fragments.cuh"
#include "simt/scheduled.cuh"
#include "simt/stage.cuh"

namespace gemm::simt {
namespace {

template <class TileType, int Stages, int BlocksPerSm, int FmaPercent, bool Plain = false>
struct Config {
  using Tile = TileType;
  static constexpr int stages = Stages, blocks_per_sm = BlocksPerSm, fma_percent = FmaPercent;
  /// Compiled for aligned, untransposed operands alone, which leaves its main loop no branches.
  static constexpr bool plain = Plain;
  static_assert(stages >= 2, "a pipeline needs at least two stages");
  static_assert(Tile::slices == 1, "each part of the tile must belong to one warp");
};

template <class Config, class Tile = typename Config::Tile>
__device__ __forceinline__ void accumulate(const ScheduledArgs& args, Task task, float* buffers,
                                           Accumulator<Tile>& accumulator) {
  using Buffers = Stage<Tile>;
  if (Config::plain) task.a.access = Access::transposing, task.b.access = Access::runs;
  AsyncLoader<typename Buffers::A, Tile::threads> a(task.a, task.row, task.first_k, threadIdx.x);
  AsyncLoader<typename Buffers::B, Tile::threads> b(task.b, task.col, task.first_k, threadIdx.x);
  const Buffers stages(buffers, Tile::position(threadIdx.x));
  const auto address = [&](int stage) { return shared_address(buffers) + stage * Buffers::bytes; };
  constexpr int ahead = Config::stages - 1;

#pragma unroll 1
  for (int step = 0; step < ahead; ++step) {
    a.copy_next(address(step), args.k_left<Tile>(task, step));
    b.copy_next(address(step) + Buffers::b_bytes_in, args.k_left<Tile>(task, step));
    commit_copies();
  }
  int full = 0, free = ahead;
#pragma unroll 1
  for (int step = 0; step < task.steps; ++step) {
    wait_for_copies<ahead - 1>();
    __syncthreads();
    const int k_left = args.k_left<Tile>(task, step + ahead);
    accumulator.template multiply<Tile::k>(stages[full].a, stages[full].b, {}, [&](int k) {
      if (k == 1) a.copy_next(address(free), k_left);
      if (k == Tile::k / 2) b.copy_next(address(free) + Buffers::b_bytes_in, k_left);
    });
    commit_copies();
    free = full;
    full = full == ahead ? 0 : full + 1;
  }
  // The last copies only write zeros, but must not land on the next task's tiles.
  wait_for_copies<0>();
  __syncthreads();
}

template <class Config, class Tile = typename Config::Tile>
__global__ void __launch_bounds__(Tile::threads, Config::blocks_per_sm)
    pipelined(const __grid_constant__ ScheduledArgs args) {
  extern __shared__ __align__(16) float buffers[];
  const Position mine = Tile::position(threadIdx.x);
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
    Accumulator<Tile> accumulator;
    accumulate<Config>(args, args.task<Tile>(work), buffers, accumulator);
    accumulator.store(args.destination<Tile>(work), mine.row, mine.col);
  }
}

template <class Config>
constexpr size_t shared_bytes = Config::stages * Stage<typename Config::Tile>::bytes;

template <class Config>
void add_config(cost::Ranking& ranking, const Problem& problem, const Device& device, int id) {
  const bool plain = access_a(problem) == Access::transposing && access_b(problem) == Access::runs;
  if (shared_bytes<Config> > device.shared_per_block || (Config::plain && !plain)) return;
  cost::Sketch sketch = sketch_of<typename Config::Tile>(
      device, Config::fma_percent / 100.0,
      cost::blocks_that_fit(device, shared_bytes<Config>, Config::blocks_per_sm));
  sketch.id = id;
  sketch.stages = Config::stages;
  sketch.any_layout = !Config::plain;
  add_schedules(ranking, sketch, problem, device);
}

template <class Config>
Candidate candidate(const Problem& problem, const TileSchedule& schedule, int splits) {
  using Tile = typename Config::Tile;
  const auto prepare = [=] {
    const LaunchShape shape{dim3(schedule.workers), Tile::threads, shared_bytes<Config>};
    const auto enqueue = [=](const Operands& operands, const Queue& queue) {
      const ScheduledArgs args = make_scheduled_args(problem, schedule, operands, queue.workspace);
      launch(pipelined<Config>, shape, queue.stream, args);
      reduce_shared_tiles(schedule, args.partials, problem, operands, queue.stream, false);
    };
    prepare_reduction(schedule, problem);
    return Plan{enqueue, prepare_launch(pipelined<Config>, shape)};
  };
  return {Tile::name() + (Config::plain ? "_plain" : "") + split_suffix(splits), 0, 0, prepare};
}

template <class... Configs>
Offer offer(const Problem& problem, const Device& device, cost::Limit limit) {
  cost::Ranking ranking(cost::Model::pipelined, problem, device, limit);
  ranking.use(cost::Setting(problem));
  int id = 0;
  (add_config<Configs>(ranking, problem, device, id++), ...);
  const auto make = [&](const cost::Sketch& sketch) {
    constexpr std::array candidates = {candidate<Configs>...};
    return candidates.at(sketch.id)(problem, schedule_of(sketch, problem, device), sketch.splits);
  };
  return ranking.offer(make, too_large);
}

const Registration registration(
    cost::modelled_kernel({"pipelined", Types::f32, Architectures::ampere_or_later(), 11},
                          offer<Config<WarpTile<128, 256, 16, 64, 64, 16, 8>, 3, 1, 80, true>,
                                Config<WarpTile<64, 128, 16, 32, 64, 8, 8>, 3, 3, 77, true>,
                                Config<WarpTile<64, 128, 16, 32, 64, 8, 8>, 3, 3, 75>,
                                Config<WarpTile<64, 64, 16, 32, 64, 8, 8>, 3, 6, 69>,
                                Config<WarpTile<32, 64, 16, 16, 64, 4, 8>, 3, 8, 56>,
                                Config<WarpTile<32, 64, 16, 16, 32, 4, 4>, 4, 4, 45>>));

}  // namespace
}  // namespace gemm::simt
