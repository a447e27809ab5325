// The Hopper FP32 kernel's tiles and plans. Operands that TMA cannot take are first copied.
#include "hopper/fma_specialized.cuh"

#include "device/repack.hpp"

namespace gemm::hopper {
namespace {

using simt::WarpTile;

/// One compiled tile.
struct Config {
  std::string name;
  void (*function)(simt::ScheduledArgs, OperandMaps);
  size_t shared_bytes;
  Box (*box_a)(bool k_contiguous), (*box_b)(bool k_contiguous);
  cost::Sketch (*sketch)(const Device&, double, int);
  double fma_share;
};

template <class Tile>
Config config(double fma_share) {
  using Stage = simt::Stage<Tile>;
  return {Tile::name(),
          fma_specialized<Tile>,
          FmaMemory<Tile>::bytes,
          TmaTile<typename Stage::A>::box,
          TmaTile<typename Stage::B>::box,
          simt::sketch_of<Tile>,
          fma_share};
}

const std::vector<Config>& configs() {
  static const std::vector<Config> all = {
      config<FmaTile<WarpTile<128, 256, 16, 64, 64, 16, 8>, 8, true>>(0.83),
      config<FmaTile<WarpTile<128, 128, 32, 32, 64, 8, 8>, 16>>(0.785),
      config<FmaTile<WarpTile<128, 64, 32, 64, 32, 8, 8, 2>, 16>>(0.78),
      config<FmaTile<WarpTile<64, 64, 64, 32, 64, 8, 8, 4>, 16>>(0.77),
      config<FmaTile<WarpTile<32, 64, 64, 32, 64, 8, 8, 8>, 8>>(0.68),
      config<FmaTile<WarpTile<16, 64, 64, 16, 64, 4, 8, 8>, 8>>(0.48),
      config<FmaTile<WarpTile<64, 32, 64, 64, 32, 8, 8, 8>, 8>>(0.65),
      config<FmaTile<WarpTile<16, 32, 128, 16, 32, 4, 4, 8>, 16>>(0.4),
  };
  return all;
}

/// A copy that has to be made anyway also transposes, which saves the producers doing so.
Repacking repacking_for(const Storage& storage, bool k_contiguous) {
  if (storage.rows_aligned(16)) return Repacking::none;
  return k_contiguous ? Repacking::transpose : Repacking::align;
}

CUtensorMap describe(const RepackedOperand& packed, Box (*box)(bool), const void* workspace,
                     simt::Operand& operand) {
  operand.access = packed.k_major() ? simt::Access::transposing : simt::Access::runs;
  return make_tensor_map(packed.result, packed.data(operand.first, workspace),
                         box(packed.k_major()));
}

Plan plan(const Config& config, const Problem& problem, const Repack& repack,
          const TileSchedule& schedule) {
  const LaunchShape shape{dim3(schedule.workers), fma_block_threads, config.shared_bytes, 1,
                          repack.any()};
  prepare_repack(repack);
  const bool overlap = prepare_reduction(schedule, problem);
  const auto enqueue = [=, &config](const Operands& operands, const Queue& queue) {
    void* partials = static_cast<char*>(queue.workspace) + repack.workspace_bytes;
    auto args = simt::make_scheduled_args(problem, schedule, operands, partials);
    const OperandMaps maps{describe(repack.a, config.box_a, queue.workspace, args.a),
                           describe(repack.b, config.box_b, queue.workspace, args.b)};
    run_repack(repack, operands, queue.workspace, queue.stream);
    launch(config.function, shape, queue.stream, args, maps);
    reduce_shared_tiles(schedule, args.partials, problem, operands, queue.stream, overlap);
  };
  return {enqueue, prepare_launch(config.function, shape)};
}

Offer offer(const Problem& problem, const Device& device, cost::Limit limit) {
  const Repack repack = plan_repack(problem, repacking_for(problem.a(), !problem.trans_a),
                                    repacking_for(problem.b(), problem.trans_b));
  if (!within_tma_range(repack.a.result) || !within_tma_range(repack.b.result)) {
    return decline("a size or a stride is beyond TMA's range");
  }
  cost::Ranking ranking(cost::Model::fma_specialized, problem, device, limit);
  ranking.use({problem, repack}, repack.workspace_bytes);
  int id = 0;
  for (const Config& config : configs()) {
    cost::Sketch sketch = config.sketch(device, config.fma_share, 1);
    sketch.id = id++;
    simt::add_schedules(ranking, sketch, problem, device);
  }
  const auto make = [&](const cost::Sketch& sketch) {
    const Config& config = configs()[sketch.id];
    const TileSchedule schedule = simt::schedule_of(sketch, problem, device);
    return Candidate{config.name + split_suffix(sketch.splits), 0, 0,
                     [=, &config] { return plan(config, problem, repack, schedule); }};
  };
  return ranking.offer(make, simt::too_large);
}

const Registration registration(
    cost::modelled_kernel({"fma_specialized", Types::f32, Architectures::hopper()}, offer));

}  // namespace
}  // namespace gemm::hopper
