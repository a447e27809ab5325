// Quantized weights under 16-bit activations, from Ampere on. The weights are mma.sync's A, and
// are decoded in its registers. All threads fill the stages, with cp.async. Meant for up to 64 rows
// of op(A), where memory limits it; more rows decode the weights again for each 64.
#include "device/async_copy.cuh"
#include "device/launch.cuh"
#include "weights/block.cuh"
#include "weights/mma_cell.cuh"
#include "weights/offer.hpp"
#include "weights/schedule.cuh"

namespace gemm::weights {
namespace {

constexpr int warpgroups = 2, threads = warpgroups * cell_threads, vector_bytes = 16;

template <int width>
constexpr int stages = width < 64 ? 4 : 3;

struct Params {
  Job job;
  Strided<const uint16_t> a;
  int k;
};

template <int width>
__device__ __forceinline__ void load_step(const Params& p, const Piece& piece, int step,
                                          uint32_t stage) {
  const Job& job = p.job;
  const Tiling& tiling = job.tiling;
  const int thread = static_cast<int>(threadIdx.x), first_strip = piece.column * tiling.across;
  const int first_cell = (piece.first_step + step) * tiling.deep;
  const int bytes = min(tiling.deep, job.strip_cells - first_cell) * job.cell_bytes;
#pragma unroll 1
  for (int i = 0; i < min(tiling.across, job.strips - first_strip); ++i) {
    const int64_t strip = piece.matrix * job.matrix_strips + first_strip + i;
    const uint8_t* const run = job.cells + (strip * job.strip_cells + first_cell) * job.cell_bytes;
    const uint32_t target = stage + tiling.cells_at + i * tiling.deep * job.cell_bytes;
#pragma unroll 1
    for (int at = thread * vector_bytes; at < bytes; at += threads * vector_bytes)
      copy_async<vector_bytes>(target + at, run + at, true);
  }
  constexpr int row_vectors = box_row_bytes / vector_bytes, vector_depth = box_depth / row_vectors;
#pragma unroll 1
  for (int line = thread / row_vectors; line < tiling.deep * cell_boxes * width;
       line += threads / row_vectors) {
    const int vector = thread % row_vectors, row = piece.first_row + line % width;
    const int k = first_cell * cell_depth + line / width * box_depth + vector * vector_depth;
    const bool exists = row < piece.end_row && k < p.k;
    copy_async<vector_bytes>(
        stage + line * box_row_bytes + (vector ^ line % row_vectors) * vector_bytes,
        exists ? p.a.at(piece.matrix, row, k) : p.a.data, exists);
  }
}

template <class In, int width>
__global__ void __launch_bounds__(threads, 1) mma_weights(const __grid_constant__ Params p) {
  extern __shared__ __align__(box_row_bytes) uint8_t stage_memory[];
  constexpr int ahead = stages<width> - 1;
  const Job& job = p.job;
  const uint32_t base = shared_address(stage_memory);
  const auto offset_of = [&](int step) { return step % stages<width> * job.tiling.stage_bytes; };
  const Multiplier<In, width, warpgroups> self(job);
  Schedule<width> schedule(job.tiling.walk, job.groups, static_cast<int>(blockIdx.x));
#pragma unroll 1
  for (Piece piece = schedule.next(); piece.steps != 0; piece = schedule.next()) {
    self.prepare(piece);
    float sums[width / 2] = {};
#pragma unroll 1
    for (int step = -ahead; step < piece.steps; ++step) {
      wait_for_copies<ahead - 1>();
      __syncthreads();
      if (step + ahead < piece.steps)
        load_step<width>(p, piece, step + ahead, base + offset_of(step + ahead));
      commit_copies();
      if (step < 0 || step >= self.own_steps(piece)) continue;
      with_known<In>(job.format, [&](auto known) {
        multiply_cell<In, typename decltype(known)::Half>(
            sums, stage_memory + offset_of(step) + self.cell_at(),
            base + offset_of(step) + self.boxes_at(), job.format.has_zero_points);
      });
    }
    self.finish(piece, sums, stage_memory);
  }
}

template <class In, int width>
CompiledBlock compile_block() {
  const auto plan = [](const Problem& p, const Configuration& config) {
    const LaunchShape shape{dim3(config.tiling.walk.workers), threads, config.shared_bytes};
    const auto run = [=, jobs = Jobs(p, config)](const Operands& o, const Queue& queue) {
      launch(mma_weights<In, width>, shape, queue.stream,
             Params{jobs.job(o, queue.workspace),
                    {static_cast<const uint16_t*>(o.a), p.lda, p.groups != 0 ? 0 : p.a().stride},
                    static_cast<int>(p.k)});
    };
    return Plan{run, prepare_launch(mma_weights<In, width>, shape)};
  };
  return {{width, warpgroups, stages<width>, stages<width>, 0, 1, 550 + 12.0 * width}, plan};
}

template <Types types>
Kernel kernel_of() {
  using In = typename Elements<types>::In;
  return make_kernel({"mma_weights", types, Architectures::ampere_or_later()},
                     {cost::Model::mma_weights,
                      {compile_block<In, 16>(), compile_block<In, 32>(), compile_block<In, 64>()}});
}

const Registration f16(kernel_of<Types::f16>()), bf16(kernel_of<Types::bf16>());

}  // namespace
}  // namespace gemm::weights
