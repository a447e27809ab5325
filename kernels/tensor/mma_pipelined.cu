// cp.async fills a ring of shared-memory stages several steps ahead, so the tensor cores never
// wait for global memory. The path for Ampere and Ada, and for whatever needs no workspace.
// Limited by mma.sync itself, whose operands all pass through registers.
#include "device/launch.cuh"
#include "device/split_reduce.hpp"
#include "tensor/choices.hpp"
#include "tensor/instances.hpp"
#include "tensor/pipeline.cuh"
#include "tensor/tile_writer.cuh"

namespace gemm::tensor {
namespace {

template <Types types, class Tile, bool trans_a, bool trans_b>
__global__ void __launch_bounds__(Tile::threads, 1)
    mma_pipelined(MmaArgs<types, int64_t> args, TileSchedule schedule, float* partials) {
  static_assert(Tile::fit == Fit::anything, "the fallback must take every problem");
  using Out = typename Elements<types>::Out;
  WorkQueue queue(schedule, static_cast<int>(blockIdx.x));
  for (Work part{}; queue.next(schedule, part);) {
    const TilePlace place = schedule.locate(part.tile);
    const int64_t first_k = int64_t{part.k_begin} * schedule.size.k;
    const BlockWork<int64_t> work{static_cast<uint32_t>(place.batch), int64_t{place.row} * Tile::m,
                                  int64_t{place.col} * Tile::n, first_k,
                                  min(args.k, int64_t{part.k_end} * schedule.size.k) - first_k};
    const auto product = Pipeline<types, Tile, trans_a, trans_b, int64_t>(args, work).multiply();
    if (part.slot < 0 && args.beta == 0 && args.c_vectors) {
      TileCopier<Tile, Out, int64_t>(args, work)
          .write(product.template stage_results<Out>(args.alpha));
    } else if (const float* plane = product.stage_sums(); part.slot < 0) {
      TileWriter<Tile, Out>(args, work).write(plane);
    } else {
      write_partial_sums<Tile>(partials + schedule.slot_offset(part.slot),
                               existing(args.m, work.row, Tile::m), plane);
    }
    __syncthreads();  // The next tile's operands will replace these sums.
  }
}

template <Types types>
using Function = void (*)(MmaArgs<types, int64_t>, TileSchedule, float*);

template <Types types>
Plan make_plan(const Problem& p, const TileShape& tile, const TileSchedule& schedule,
               Function<types> function) {
  const LaunchShape shape{dim3(schedule.workers), tile.threads(),
                          static_cast<size_t>(tile.shared_bytes(schedule.k_steps))};
  const bool overlap = prepare_reduction(schedule, p);
  return {[=](const Operands& operands, const Queue& queue) {
            auto* partials = static_cast<float*>(queue.workspace);
            launch(function, shape, queue.stream, MmaArgs<types, int64_t>::make(p, operands),
                   schedule, partials);
            reduce_shared_tiles(schedule, partials, p, operands, queue.stream, overlap);
          },
          prepare_launch(function, shape)};
}

template <Types types, class Tile>
Function<types> function_for(const Problem& p) {
  return pick_by_transposes(p, [](auto trans_a, auto trans_b) -> Function<types> {
    return mma_pipelined<types, Tile, decltype(trans_a)::value, decltype(trans_b)::value>;
  });
}

template <Types types, class Tile>
Offer offer(const Problem& p, const Device& device, cost::Limit limit) {
  cost::Ranking ranking(cost::Model::mma_pipelined, p, device, limit);
  ranking.use(cost::Setting(p));
  add_schedules(ranking, p, device, Tile::shape);
  const auto make = [&](const cost::Sketch& sketch) {
    const TileSchedule schedule = schedule_of(sketch, p, device);
    return Candidate{
        tile_name(sketch.tile) + split_suffix(sketch.splits), 0, 0,
        [=] { return make_plan<types>(p, Tile::shape, schedule, function_for<types, Tile>(p)); }};
  };
  return ranking.offer(make, "it has more than 2^30 tiles or steps of K");
}

template <Types types, class Tile>
Kernel describe(int rung) {
  return cost::modelled_kernel({"mma_pipelined", types, Architectures::ampere_or_later(), rung},
                               offer<types, Tile>);
}

// 96 KiB: twice on an SM of Hopper, once on one of Ada.
using Square = Tile<128, 128, 128, 2, 2, 1, 3>;
// FP8 is widened on its way through registers, so many small blocks must hide the latency.
using Widening = Tile<64, 64, 64, 2, 2, 1, 2>;

const Registration f16(describe<Types::f16, Square>(3));
const Registration bf16(describe<Types::bf16, Square>(3));
const Registration f16_f32(describe<Types::f16_f32, Square>(3));
const Registration f16_acc16(describe<Types::f16_acc16, Square>(3));
const Registration tf32(describe<Types::tf32, Square>(3));
const Registration e4m3(describe<Types::e4m3, Widening>(0));

}  // namespace
}  // namespace gemm::tensor
