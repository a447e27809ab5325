// Registers wgmma_persistent for one Types: turns each planned configuration into its launches.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "device/split_parts.hpp"
#include "device/split_reduce.hpp"
#include "device/unfused.hpp"
#include "hopper/persistent_plan.hpp"
#include "hopper/tensor_map.hpp"
#include "hopper/wgmma_persistent.cuh"

namespace gemm::hopper {

template <class Out>
struct CompiledVariant {
  using Function = void (*)(PersistentParams<Out>);

  Variant variant;
  std::array<Function, 4> functions;  // for each kind of Stores
  int threads;

  Function with(Stores stores) const { return functions.at(static_cast<size_t>(stores)); }
};

/// With FP32 outputs, `fused` serves for all, unless A passes through registers: such a loop has no
/// slack for it. Groups have no `general`. What is rarely run has no `plain`, to shorten the build.
template <class Tile, class Loop, class Out>
CompiledVariant<Out> compile_tile() {
  constexpr bool staged = sizeof(Out) == 2;
  constexpr bool rare = Loop::template converts_to<Out> || (Tile::m == 64 && Tile::n > 128);
  constexpr bool has_general = (staged || Loop::paired_rows) && !Loop::grouped;
  constexpr Stores general = has_general ? Stores::general : Stores::fused;
  constexpr Stores plain = staged && !(rare && has_general) ? Stores::plain : general;
  constexpr bool pingpongs =
      Loop::pingpongs && staged && !rare && may_pingpong(Tile::m, Tile::n, Loop::grouped);
  constexpr Stores pingpong = pingpongs ? Stores::pingpong : plain;
  return {{Tile::m, Tile::n, Loop::paired_rows, Loop::follows_scan, Loop::scale_use,
           Loop::fast_accum, Loop::grouped, pingpongs},
          {wgmma_persistent<Tile, Loop, Out, plain>, wgmma_persistent<Tile, Loop, Out, general>,
           wgmma_persistent<Tile, Loop, Out, Stores::fused>,
           wgmma_persistent<Tile, Loop, Out, pingpong>},
          persistent_threads<Tile>};
}

template <class Loop, class Out, class... Tiles>
std::vector<CompiledVariant<Out>> compile_tiles() {
  return {compile_tile<Tiles, Loop, Out>()...};
}

template <class Out>
std::vector<CompiledVariant<Out>> operator+(std::vector<CompiledVariant<Out>> some,
                                            const std::vector<CompiledVariant<Out>>& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

/// Those that are the same for every launch of a plan.
template <class Out>
PersistentParams<Out> fixed_params(const PersistentConfig& config, const Problem& problem) {
  const Route& route = config.route;
  PersistentParams<Out> p{};
  p.to = {{},
          static_cast<int>(route.rows(problem)),
          static_cast<int>(route.cols(problem)),
          config.tile_n,
          route.transposed,
          config.stores_by_tma(problem)};
  p.schedule = config.cluster_schedule();
  p.stages = config.stages;
  p.stage_bytes = config.stage_bytes;
  p.barrier_offset = config.barrier_offset();
  p.stagger = p.last_stagger = config.stagger(problem.types);
  p.ring_length = Divisor(config.stages);
  p.sharers = config.cluster.sharers();
  // After a kernel of its own, its start is hidden anyway.
  if (!route.repack.any() && problem.groups == 0)
    p.opening = plan_opening(p.schedule, config.opening_steps());
  if (problem.groups != 0) {
    const int short_rows = std::max(warp_rows, config.tile_m - warpgroup_rows);
    p.groups = {{nullptr, static_cast<int>(problem.groups), p.to.rows},
                Divisor(config.schedule.tile_cols),
                short_rows};
  }
  return p;
}

/// The kernel then runs as at a beta of 0, and L2 adds its outputs to C.
template <class Out>
void leave_c_to_l2(PersistentParams<Out>& p, const PersistentConfig& config,
                   const Problem& problem) {
  p.to.adds = true;
  p.to.out.beta = 0;
  if (!config.prefetches_c) return;
  const bool transposed = config.route.transposed;
  constexpr int line = row_bytes / sizeof(Out);
  p.c_boxes = ceil_div(transposed ? config.tile_m : config.tile_n, line);
  p.c_map =
      make_tensor_map(problem.c(), p.to.out.c, {line, transposed ? config.tile_n : config.tile_m});
}

/// Those of the activations, if TMA can load them.
template <class Out>
void map_fine_scales(PersistentParams<Out>& p, const Problem& problem, const Operands& operands) {
  const float* first = problem.weights_in_a ? operands.scale_b : operands.scale_a;
  const auto scales = as_tma_rows(problem.weights_in_a ? problem.scale_b() : problem.scale_a(),
                                  alignment_of(first));
  p.scales_by_tma = scales.has_value();
  if (scales)
    p.scale_map = make_tensor_map(*scales, first, {fine_scales, 1, CU_TENSOR_MAP_SWIZZLE_NONE});
}

/// What one of a warp's staging buffers holds.
template <class Out>
Box staged_box(const Route& route) {
  if (sizeof(Out) == 2) return {chunk_cols, warp_rows};
  if (route.transposed) return {warp_rows, float_chunk_cols, CU_TENSOR_MAP_SWIZZLE_64B};
  return {float_chunk_cols, warp_rows};
}

template <class Out>
void set_operands(PersistentParams<Out>& p, const PersistentConfig& config, const Problem& problem,
                  const Operands& operands, void* workspace) {
  const Route& route = config.route;
  const void* a = route.repack.a.data(operands.a, workspace);
  const void* b = route.repack.b.data(operands.b, workspace);
  if (route.transposed) std::swap(a, b);
  const bool tf32 = problem.types == Types::tf32;
  // Ranks run down the cluster's columns. A is shared along a row of blocks, B down a column.
  p.loads[0] = make_tile_load(route.first(), a, config.tile_m, {config.cluster.n, config.cluster.m},
                              tf32, p.groups.short_rows);
  p.loads[1] = make_tile_load(route.second(), b, config.tile_n, {config.cluster.m, 1}, tf32);
  p.to.out = make_output<Out>(problem, operands);
  const bool adds = operands.beta == 1 && l2_can_add(problem);
  // A lone wave stores FP32 sooner from the registers, where those hold half lines already or only
  // a cluster's share of a tile.
  if (sizeof(Out) == 4 && (route.transposed || config.cluster.k > 1) &&
      waves(config.schedule) == 1 && !adds)
    p.to.by_tma = false;
  const Box box = staged_box<Out>(route);
  if (p.to.by_tma) p.out_map = make_tensor_map(problem.d(), p.to.out.c, box);
  if (adds) {
    leave_c_to_l2(p, config, problem);
  } else if (operands.beta != 0) {
    if (p.to.by_tma && sizeof(Out) == 2) p.c_map = make_tensor_map(problem.c(), operands.c, box);
    // C is read in the steps before a tile's end, in which the second warpgroup would wait.
    p.stagger = std::min(p.stagger, 1);
  }
  p.fusion = make_fusion<Out>(problem, operands);
  p.scales = line_scales(route.repack, workspace);
  p.scale_sources[route.transposed ? 1 : 0] = {operands.scale_a, problem.scale_a(), problem.m};
  p.scale_sources[route.transposed ? 0 : 1] = {operands.scale_b, problem.scale_b(), problem.n};
  if (config.scale_bytes != 0) map_fine_scales(p, problem, operands);
  p.groups.ends = operands.offsets;
  p.partials =
      reinterpret_cast<float*>(static_cast<char*>(workspace) + route.repack.workspace_bytes);
}

template <class Out>
Plan make_plan(const CompiledVariant<Out>& compiled, const PersistentConfig& config,
               const Problem& problem) {
  const LaunchShape shape{dim3(config.schedule.workers * config.cluster.size()), compiled.threads,
                          config.shared_bytes(), config.cluster.size(), config.overlaps_previous};
  const auto without_beta = compiled.with(config.stores(problem, false));
  const auto with_beta = compiled.with(config.stores(problem, true));
  const bool overlap_repack = prepare_repack(config.route.repack);
  const bool overlap_reduction = prepare_reduction(config.schedule, problem);
  const auto run = [=, fixed = fixed_params<Out>(config, problem)](const Operands& operands,
                                                                   const Queue& queue) {
    PersistentParams<Out> params = fixed;
    set_operands(params, config, problem, operands, queue.workspace);
    run_repack(config.route.repack, operands, queue.workspace, queue.stream, overlap_repack);
    launch(params.to.out.beta == 0 ? without_beta : with_beta, shape, queue.stream, params);
    reduce_shared_tiles(config.schedule, params.partials, problem, operands, queue.stream,
                        overlap_reduction, config.route.transposed);
  };
  prepare_launch(expects_to_read_c(problem) ? without_beta : with_beta, shape);
  Plan plan{run, prepare_launch(expects_to_read_c(problem) ? with_beta : without_beta, shape)};
  if (config.pingpong) {
    // A plan takes any beta, and the ping-pong kernel cannot read C.
    plan.run = [run, reading_c = make_plan(compiled, config.cooperative(), problem).run,
                adds = l2_can_add(problem)](const Operands& operands, const Queue& queue) {
      operands.beta == 0 || (operands.beta == 1 && adds) ? run(operands, queue)
                                                         : reading_c(operands, queue);
    };
  }
  if (const Repack& repack = config.route.repack; repack.splits()) {
    plan.path = [=](const Queue& queue) {
      return split_path(repack, queue.workspace, queue.stream);
    };
  }
  return plan;
}

template <class Out>
Kernel persistent_kernel(Types types, int rung, const std::vector<CompiledVariant<Out>>& compiled) {
  KernelInfo info{"wgmma_persistent", types, Architectures::hopper(), rung};
  if (sizeof(Out) == 2) {
    info.declared = every_feature(types);
    info.declared.epilogues.resize(fused_epilogues);
    info.declared.outputs = {OutputType::own};
    info.declared.weights = {Weights::none};
  }
  std::vector<Variant> variants;
  variants.reserve(compiled.size());
  for (const CompiledVariant<Out>& one : compiled) variants.push_back(one.variant);
  if (std::none_of(variants.begin(), variants.end(), std::mem_fn(&Variant::grouped)))
    info.declared.groups = Takes::never;
  return cost::modelled_kernel(info, [=](const Problem& problem, const Device& device,
                                         cost::Limit limit) {
    return persistent_offer(problem, device, limit, variants, [&](const PersistentConfig& config) {
      return [=, one = compiled[config.variant]] { return make_plan(one, config, problem); };
    });
  });
}

/// `kernel`, which leaves problems with that output to `other`.
inline Kernel leaving_output(const Kernel& kernel, Element element, const Kernel& other) {
  const auto either = [element](const auto& own, const auto& theirs) {
    return [=](const Problem& problem, const auto&... rest) {
      return (problem.output() == element ? theirs : own)(problem, rest...);
    };
  };
  return {kernel.info, either(kernel.offer, other.offer),
          either(kernel.shortlist, other.shortlist)};
}

/// The same for an output that is not its types' own.
inline Kernel with_output(Kernel kernel, OutputType out, const Kernel& other) {
  kernel.info.declared.outputs.push_back(out);
  return leaving_output(kernel, facts_of(out).element, other);
}

/// The top rung of the three 16-bit ladders.
template <Types types>
Kernel persistent_16bit_kernel(
    const std::vector<CompiledVariant<typename Elements<types>::Out>>& more = {}) {
  using Loop = DirectLoop<typename Elements<types>::In>;
  return persistent_kernel(
      types, 6,
      compile_tiles<Loop, typename Elements<types>::Out, BlockTile<192, 192>, BlockTile<192, 128>,
                    BlockTile<128, 256>, BlockTile<128, 192>, BlockTile<128, 128>,
                    BlockTile<128, 64>, BlockTile<64, 256>, BlockTile<64, 192>, BlockTile<64, 128>,
                    BlockTile<64, 64>>() +
          more);
}

}  // namespace gemm::hopper
