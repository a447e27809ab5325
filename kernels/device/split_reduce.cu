#include "device/split_reduce.hpp"

#include "core/fusion.cuh"
#include "device/epilogue.cuh"
#include "device/launch.cuh"
#include "gemm/elements.hpp"

namespace gemm {
namespace {

constexpr int threads = 256;
constexpr int warp_log2 = 5;
constexpr int few_loads = 4, many_loads = 16;

/// A thread adds partial sums of one run of four elements. A warp's lanes form groups, which share
/// out the parts of the same runs, so that a deep split costs about one trip to L2.
struct ReduceShape {
  Divisor tile_blocks, row_runs;
  int groups_log2;
  int stack_log2;  // neighbouring lanes take this many rows, which in a transposed C are neighbours
  int slot_runs;
  uint32_t stride;  // in bytes, between the parts that one lane adds
  bool transposed;
};

__device__ __forceinline__ void add(float4& sum, const float4& part) {
  sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
}

template <int loads_in_flight>
__device__ __forceinline__ float4 add_parts(const char* part, uint32_t stride, int parts) {
  float4 sum{};
#pragma unroll 1
  for (; parts > 0; parts -= loads_in_flight) {
    float4 loaded[loads_in_flight] = {};
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i, part += stride) {
      if (i < parts) loaded[i] = *reinterpret_cast<const float4*>(part);
    }
    // ptxas would otherwise save registers by waiting for each load before it issues the next.
    __syncwarp(__activemask());
#pragma unroll
    for (const float4& one : loaded) add(sum, one);
  }
  return sum;
}

/// What beta * C and the bias add to a run, of which `length` sums exist.
template <class Out>
__device__ __forceinline__ float4 addends(const Fusion<Out>& fusion, float beta, bool transposed,
                                          int batch, int64_t row, int64_t col, int64_t length) {
  float added[4][1] = {};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < length)
      fusion.add_to(added[i], beta, batch, transposed ? col + i : row, transposed ? row : col + i);
  }
  return {added[0][0], added[1][0], added[2][0], added[3][0]};
}

/// A gated epilogue's pairs lie along the run.
template <class Out>
__device__ __forceinline__ void store_fused(Output<Out> out, const Fusion<Out>& fusion,
                                            bool transposed, float4 sum, float4 added) {
  float x[] = {fmaf(out.alpha, sum.x, added.x), fmaf(out.alpha, sum.y, added.y),
               fmaf(out.alpha, sum.z, added.z), fmaf(out.alpha, sum.w, added.w)};
  out.alpha = 1;
  out.beta = 0;
  if (fusion.gated) {
    float gates[] = {x[0], x[2]};
    activate_each<Out>(fusion.epilogue, gates, {x[1], x[3]});
    return store_sums(out, transposed, 0, 0, gates);
  }
  activate_each<Out>(fusion.epilogue, x, x);
  store_sums(out, transposed, 0, 0, x);
}

/// It uses no shared memory, so that it can start beside the kernel before it. One that is `fused`
/// reads C and the bias while that kernel still runs.
template <class Out, int loads_in_flight, bool fused>
__global__ void __launch_bounds__(threads, loads_in_flight == few_loads ? (fused ? 5 : 6) : 2)
    split_reduce(TileSchedule schedule, ReduceShape shape, const float4* partials, Output<Out> out,
                 const __grid_constant__ Fusion<Out> fusion) {
  const int shared = shape.tile_blocks.divide(static_cast<int>(blockIdx.x));
  const auto thread =
      static_cast<int>((blockIdx.x - shared * shape.tile_blocks.value()) * threads + threadIdx.x);
  const int width_log2 = warp_log2 - shape.groups_log2;
  const int group = thread % (1 << warp_log2) >> width_log2;
  const int index = (thread >> warp_log2 << width_log2) + (thread & ((1 << width_log2) - 1));
  const int stack = shape.row_runs.divide(index >> shape.stack_log2);
  const int tile_row = (stack << shape.stack_log2) + (index & ((1 << shape.stack_log2) - 1));
  const int run = (index >> shape.stack_log2) - stack * shape.row_runs.value();

  const TilePlace place = schedule.locate(schedule.whole_tiles + shared);
  const int64_t row = int64_t{place.row} * schedule.size.m + tile_row;
  const int64_t col = int64_t{place.col} * schedule.size.n + run * 4;
  const int gate_log2 = fused && fusion.gated ? 1 : 0;
  const int64_t out_col = col >> gate_log2;
  out = out.of_batch(place.batch)
            .from(shape.transposed ? out_col : row, shape.transposed ? row : out_col);
  const bool inside = tile_row < schedule.size.m && out.m > 0 && out.n > 0;
  const int first = schedule.first_worker(shared) + group;
  const int parts = inside ? ((schedule.last_worker(shared) - first) >> shape.groups_log2) + 1 : 0;
  const float4* part = partials + int64_t{first + shared} * shape.slot_runs +
                       tile_row * shape.row_runs.value() + run;
  // Testing the addresses makes ptxas compute them before the wait, and not after it.
  if (!__any_sync(~0U, parts > 0 && part != nullptr && out.c != nullptr)) return;

  float4 added{};
  if (fused && inside && group == 0) {
    added = addends(fusion, out.beta, shape.transposed, place.batch, row, col,
                    (shape.transposed ? out.m : out.n) << gate_log2);
  }

  wait_for_previous_kernel();
  float4 sum = add_parts<loads_in_flight>(reinterpret_cast<const char*>(part), shape.stride, parts);
#pragma unroll 1
  for (int across = 1 << width_log2; across < 1 << warp_log2; across *= 2) {
    add(sum, {__shfl_xor_sync(~0U, sum.x, across), __shfl_xor_sync(~0U, sum.y, across),
              __shfl_xor_sync(~0U, sum.z, across), __shfl_xor_sync(~0U, sum.w, across)});
  }
  if (!inside || group != 0) return;
  if constexpr (fused) {
    store_fused(out, fusion, shape.transposed, sum, added);
  } else {
    const float sums[] = {sum.x, sum.y, sum.z, sum.w};
    store_sums(out, shape.transposed, 0, 0, sums);
  }
}

template <class Out>
auto reduce_function(bool few, bool fused) {
  if (fused) return few ? split_reduce<Out, few_loads, true> : split_reduce<Out, many_loads, true>;
  return few ? split_reduce<Out, few_loads, false> : split_reduce<Out, many_loads, false>;
}

/// More groups shorten each lane's list of parts, but with eight a load is only half a line.
int choose_groups_log2(int parts, int64_t runs) {
  constexpr int64_t threads_to_fill_a_gpu = 32768;
  int log2 = 0;
  for (; log2 < 3; ++log2) {
    const bool few_threads = runs << log2 < threads_to_fill_a_gpu;
    const int enough = few_threads ? few_loads : (log2 < 2 ? many_loads / 2 : many_loads);
    if (parts <= enough << log2) break;
  }
  return log2;
}

}  // namespace

bool prepare_reduction(const TileSchedule& schedule, const Problem& problem) {
  if (schedule.shared_tiles == 0) return false;
  return with_output_type(problem.output(), [](auto element) {
    using Out = decltype(element);
    cudaFuncAttributes loaded{};
    for (const bool few : {false, true}) {
      for (const bool fused : {false, true})
        loaded = load_kernel(address_of(reduce_function<Out>(few, fused)));
    }
    return is_hopper_code(loaded);
  });
}

void reduce_shared_tiles(const TileSchedule& schedule, const float* partials,
                         const Problem& problem, const Operands& operands, cudaStream_t stream,
                         bool overlap, bool transposed) {
  if (schedule.shared_tiles == 0) return;
  const int parts = ceil_div(schedule.k_steps, schedule.span.value());
  const int64_t rows = std::min<int64_t>(schedule.size.m, transposed ? problem.n : problem.m);
  const int row_runs = schedule.size.n / 4;
  const int groups_log2 = choose_groups_log2(parts, rows * row_runs * schedule.shared_tiles);
  const int stack_log2 = transposed ? 3 - groups_log2 : 0;
  const auto tile_blocks = static_cast<int>(
      ceil_div(round_up(rows, 1 << stack_log2) * row_runs << groups_log2, threads));
  const int slot_runs = schedule.size.m * row_runs;
  const ReduceShape shape{Divisor(tile_blocks),
                          Divisor(row_runs),
                          groups_log2,
                          stack_log2,
                          slot_runs,
                          static_cast<uint32_t>(slot_runs * sizeof(float4) << groups_log2),
                          transposed};
  const LaunchShape grid{dim3(schedule.shared_tiles * tile_blocks), threads, 0, 1, overlap};
  with_output_type(problem.output(), [&](auto element) {
    using Out = decltype(element);
    const bool few = parts <= few_loads << groups_log2;
    launch(reduce_function<Out>(few, problem.has_d() || operands.beta != 0), grid, stream, schedule,
           shape, reinterpret_cast<const float4*>(partials), make_output<Out>(problem, operands),
           make_fusion<Out>(problem, operands));
  });
}

}  // namespace gemm
