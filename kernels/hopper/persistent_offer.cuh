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
  Variant variant;
  void (*function)(PersistentParams<Out>);
  int threads;
};

template <class Loop, class Out, class... Tiles>
std::vector<CompiledVariant<Out>> compile_tiles() {
  return {{{Tiles::m, Tiles::n, Loop::paired_rows},
           wgmma_persistent<Tiles, Loop, Out>,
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
  // TMA writes whole 16-byte pieces, so a row that ends inside one is stored by the warps.
  p.c_by_tma = sizeof(Out) == 2 && config.cluster.k == 1 && config.schedule.whole_tiles > 0 &&
               problem.c().rows_aligned(16) && problem.n % 8 == 0;
  if (p.c_by_tma) p.c_map = make_tensor_map(problem.c(), operands.c, {row_bytes / 2, warp_rows});
  p.out = make_output<Out>(problem, operands);
  p.schedule = config.schedule;
  p.partials =
      reinterpret_cast<float*>(static_cast<char*>(workspace) + route.repack.workspace_bytes);
  p.cluster = config.cluster;
  p.cluster_size = Divisor(config.cluster.size());
  p.cluster_rows = Divisor(config.cluster.m);
  p.stages = config.stages;
  p.epilogue_bytes = config.epilogue_bytes;
  p.transposed = route.transposed;
  p.repacked = route.repack.any();
  for (int col = 0; col < config.cluster.n; ++col) p.first_row_ranks |= 1 << col * config.cluster.m;
  return p;
}

template <class Out>
Plan make_plan(const CompiledVariant<Out>& compiled, const PersistentConfig& config,
               const Problem& problem) {
  const LaunchShape shape{dim3(config.schedule.workers * config.cluster.size()), compiled.threads,
                          config.shared_bytes, config.cluster.size(), config.route.repack.any()};
  const auto run = [=](const Operands& operands, const Queue& queue) {
    const PersistentParams<Out> params =
        make_params<Out>(config, problem, operands, queue.workspace);
    run_repack(config.route.repack, operands, queue.workspace, queue.stream);
    launch(compiled.function, shape, queue.stream, params);
    reduce_shared_tiles(config.schedule, params.partials, problem, operands, queue.stream, true,
                        config.route.transposed);
  };
  return {run, prepare_launch(compiled.function, shape)};
}

template <class Out>
Kernel persistent_kernel(Types types, int rung, const std::vector<CompiledVariant<Out>>& compiled) {
  KernelInfo info{"wgmma_persistent", types, Architectures::hopper(), rung};
  info.dispatchable = true;
  info.batched = true;
  std::vector<Variant> variants;
  variants.reserve(compiled.size());
  for (const CompiledVariant<Out>& one : compiled) variants.push_back(one.variant);
  return {
      info, [=](const Problem& problem, const Device& device) {
        Offer offer = decline("a size or a stride is beyond TMA's range");
        for (const PersistentConfig& config : persistent_configs(problem, device, variants)) {
          offer.candidates.push_back(
              {config.name(), estimate_us(config, problem, device), config.workspace_bytes(),
               [=, one = compiled[config.variant]] { return make_plan(one, config, problem); }});
        }
        return offer;
      }};
}

/// The top rung of the three 16-bit ladders.
template <Types types>
Kernel persistent_16bit_kernel() {
  using Loop = DirectLoop<typename Elements<types>::In>;
  return persistent_kernel(
      types, 6,
      compile_tiles<Loop, typename Elements<types>::Out, BlockTile<128, 256>, BlockTile<128, 192>,
                    BlockTile<128, 128>, BlockTile<128, 64>, BlockTile<64, 256>, BlockTile<64, 128>,
                    BlockTile<64, 64>>());
}

}  // namespace gemm::hopper
