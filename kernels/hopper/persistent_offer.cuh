// Registers wgmma_persistent for one Types: turns each planned configuration into its launches.
#pragma once

#include <utility>
#include <vector>

#include "device/split_reduce.hpp"
#include "hopper/tensor_map.hpp"
#include "hopper/wgmma_persistent.cuh"

namespace gemm::hopper {

template <class Out>
struct CompiledVariant {
  using Function = void (*)(PersistentParams<Out>);

  Variant variant;
  Function general, plain;
  int threads;
};

template <class Loop, class Out, class... Tiles>
std::vector<CompiledVariant<Out>> compile_tiles() {
  return {{{Tiles::m, Tiles::n, Loop::paired_rows},
           wgmma_persistent<Tiles, Loop, Out>,
           wgmma_persistent<Tiles, Loop, Out, sizeof(Out) == 2>,
           persistent_threads<Tiles>}...};
}

template <class Out>
PersistentParams<Out> make_params(const PersistentConfig& config, const Problem& problem,
                                  const Operands& operands, void* workspace) {
  const Route& route = config.route;
  const void* a = route.repack.a.data(operands.a, workspace);
  const void* b = route.repack.b.data(operands.b, workspace);
  if (route.transposed) std::swap(a, b);
  PersistentParams<Out> p{};
  p.loads[0] = make_tile_load(route.first(), a, config.tile_m, config.cluster.n);
  p.loads[1] = make_tile_load(route.second(), b, config.tile_n, config.cluster.m);
  const bool by_tma = config.stores_by_tma(problem);
  if (by_tma) p.c_map = make_tensor_map(problem.c(), operands.c, {chunk_cols, warp_rows});
  p.to = {make_output<Out>(problem, operands),
          static_cast<int>(route.rows(problem)),
          static_cast<int>(route.cols(problem)),
          config.tile_n,
          route.transposed,
          by_tma};
  p.schedule =
      ClusterSchedule(config.schedule, config.cluster, config.splits, config.pairs_tiles());
  p.partials =
      reinterpret_cast<float*>(static_cast<char*>(workspace) + route.repack.workspace_bytes);
  p.stages = config.stages;
  p.stage_bytes = config.stage_bytes;
  p.staging_offset = config.staging_offset();
  p.barrier_offset = config.barrier_offset();
  p.stagger = config.stagger(problem.types);
  p.reduced = config.schedule.shared_tiles > 0;
  p.repacked = route.repack.any();
  for (int col = 0; col < config.cluster.n; ++col) p.first_row_ranks |= 1 << col * config.cluster.m;
  return p;
}

template <class Out>
Plan make_plan(const CompiledVariant<Out>& compiled, const PersistentConfig& config,
               const Problem& problem) {
  const LaunchShape shape{dim3(config.schedule.workers * config.cluster.size()), compiled.threads,
                          config.shared_bytes(), config.cluster.size(), config.route.repack.any()};
  const auto without_beta = config.can_be_plain(problem) ? compiled.plain : compiled.general;
  prepare_repack(config.route.repack);
  const bool overlap = prepare_reduction(config.schedule, problem);
  const auto run = [=](const Operands& operands, const Queue& queue) {
    const PersistentParams<Out> params =
        make_params<Out>(config, problem, operands, queue.workspace);
    run_repack(config.route.repack, operands, queue.workspace, queue.stream);
    launch(operands.beta == 0 ? without_beta : compiled.general, shape, queue.stream, params);
    reduce_shared_tiles(config.schedule, params.partials, problem, operands, queue.stream, overlap,
                        config.route.transposed);
  };
  prepare_launch(compiled.general, shape);
  return {run, prepare_launch(without_beta, shape)};
}

template <class Out>
Kernel persistent_kernel(Types types, int rung, const std::vector<CompiledVariant<Out>>& compiled) {
  KernelInfo info{"wgmma_persistent", types, Architectures::hopper(), rung};
  info.dispatchable = true;
  info.batched = true;
  std::vector<Variant> variants;
  variants.reserve(compiled.size());
  for (const CompiledVariant<Out>& one : compiled) variants.push_back(one.variant);
  const auto offer_of = [=](const std::vector<PersistentConfig>& configs, const Problem& problem) {
    Offer offer = decline("a size or a stride is beyond TMA's range");
    for (const PersistentConfig& config : configs) {
      offer.candidates.push_back(
          {config.name(), config.cost_us, config.workspace_bytes(),
           [=, one = compiled[config.variant]] { return make_plan(one, config, problem); }});
    }
    return offer;
  };
  return {info,
          [=](const Problem& problem, const Device& device) {
            return offer_of(persistent_configs(problem, device, variants), problem);
          },
          [=](const Problem& problem, const Device& device, size_t workspace_limit) {
            const auto best = cheapest_config(problem, device, variants, workspace_limit);
            return best ? offer_of({*best}, problem) : Offer{};
          }};
}

/// The top rung of the three 16-bit ladders.
template <Types types>
Kernel persistent_16bit_kernel() {
  using Loop = DirectLoop<typename Elements<types>::In>;
  return persistent_kernel(
      types, 6,
      compile_tiles<Loop, typename Elements<types>::Out, BlockTile<192, 192>, BlockTile<192, 128>,
                    BlockTile<128, 256>, BlockTile<128, 192>, BlockTile<128, 128>,
                    BlockTile<128, 64>, BlockTile<64, 256>, BlockTile<64, 192>, BlockTile<64, 128>,
                    BlockTile<64, 64>>());
}

}  // namespace gemm::hopper
