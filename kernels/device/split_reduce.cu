#include "device/split_reduce.hpp"

#include "device/epilogue.cuh"
#include "device/launch.cuh"

namespace gemm {
namespace {

constexpr int threads = 256;
constexpr int loads_in_flight = 8;

/// A block takes `1 << width_log2` runs of four elements of one tile. Its other threads share out
/// the partial sums of each run, so that a deep split costs about one trip to L2.
struct ReduceShape {
  Divisor tile_blocks, row_runs;
  int width_log2;
  bool transposed;
};

__device__ __forceinline__ void add(float4& sum, const float4& part) {
  sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
}

template <class Out>
__global__ void __launch_bounds__(threads, 4)
    split_reduce(TileSchedule schedule, ReduceShape shape, const float* partials, Output<Out> out) {
  __shared__ float4 group_sums[threads];
  const int thread = static_cast<int>(threadIdx.x);
  const int block = static_cast<int>(blockIdx.x);
  const int width = 1 << shape.width_log2;
  const int groups = threads >> shape.width_log2;
  const int group = thread >> shape.width_log2;
  const int shared = shape.tile_blocks.divide(block);
  const int run = (block - shared * shape.tile_blocks.value()) * width + (thread & (width - 1));
  const int tile_row = shape.row_runs.divide(run);
  const TilePlace place = schedule.locate(schedule.whole_tiles + shared);
  const int64_t row = int64_t{place.row} * schedule.size.m + tile_row;
  const int64_t col =
      int64_t{place.col} * schedule.size.n + (run - tile_row * shape.row_runs.value()) * 4;
  const bool inside = tile_row < schedule.size.m && row < (shape.transposed ? out.n : out.m) &&
                      col < (shape.transposed ? out.m : out.n);
  const int first = schedule.first_worker(shared) + group;
  const int last = inside ? schedule.last_worker(shared) : -1;
  const auto* part =
      reinterpret_cast<const float4*>(partials + schedule.slot_offset(first + shared)) + run;
  const auto stride = static_cast<int>(schedule.slot_offset(groups) / 4);

  wait_for_previous_kernel();
  float4 sum{};
#pragma unroll 1
  for (int left = last - first; left >= 0; left -= groups * loads_in_flight) {
    float4 parts[loads_in_flight] = {};
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i, part += stride) {
      if (i * groups <= left) parts[i] = *part;
    }
    // ptxas would otherwise save registers by waiting for each load before it issues the next.
    __syncwarp(__activemask());
#pragma unroll
    for (const float4& loaded : parts) add(sum, loaded);
  }
  if (groups > 1) {
    group_sums[thread] = sum;
    __syncthreads();
    if (group != 0) return;

#pragma unroll 1
    for (int other = 1; other < groups; ++other) add(sum, group_sums[thread + other * width]);
  }
  if (!inside) return;
  const float sums[] = {sum.x, sum.y, sum.z, sum.w};
  store_sums(out.of_batch(place.batch), shape.transposed, row, col, sums);
}

}  // namespace

void reduce_shared_tiles(const TileSchedule& schedule, const float* partials,
                         const Problem& problem, const Operands& operands, cudaStream_t stream,
                         bool overlap, bool transposed) {
  if (schedule.shared_tiles == 0) return;
  const int parts = ceil_div(schedule.k_steps, schedule.span.value());
  int width_log2 = 8;
  while (width_log2 > 4 && (threads >> width_log2) * loads_in_flight < parts) --width_log2;
  const int64_t rows = std::min<int64_t>(schedule.size.m, transposed ? problem.n : problem.m);
  const int row_runs = schedule.size.n / 4;
  const auto tile_blocks = static_cast<int>(ceil_div(rows * row_runs, 1 << width_log2));
  const ReduceShape shape{Divisor(tile_blocks), Divisor(row_runs), width_log2, transposed};
  const LaunchShape grid{dim3(schedule.shared_tiles * tile_blocks), threads, 0, 1, overlap};
  const auto launch_for = [&](auto element) {
    using Out = decltype(element);
    launch(split_reduce<Out>, grid, stream, schedule, shape, partials,
           make_output<Out>(problem, operands));
  };
  const Element element = output_element(problem.types);
  if (element == Element::f32) return launch_for(float{});
  if (element == Element::f16) return launch_for(__half{});
  launch_for(__nv_bfloat16{});
}

}  // namespace gemm
