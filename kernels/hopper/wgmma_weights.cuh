// Quantized weights under 16-bit activations. The roles are exchanged: the weights are the tensor
// cores' A, and are decoded in registers, so a tile can be as narrow as 8 rows of op(A). One warp
// loads cells and finds the pieces, another loads op(A), and the warpgroups multiply. Limited by
// memory for up to 8 rows, then by decoding, and from 128 on by the tensor cores.
#pragma once

#include "device/launch.cuh"
#include "hopper/tensor_map.hpp"
#include "hopper/tma.cuh"
#include "hopper/weights_loops.cuh"
#include "weights/block.cuh"
#include "weights/offer.hpp"
#include "weights/schedule.cuh"

namespace gemm::hopper {

struct WeightsParams {
  weights::Job job;
  int box_bytes;  // that TMA brings; a box has no rows that op(A) lacks
  int step_rows;  // of a box of cells
  bool a_is_batch, read_once;
  CUtensorMap a, cells;
};

/// Makes the parameters of each of a plan's launches.
class WeightsLaunches {
 public:
  WeightsLaunches(const Problem& p, const weights::Configuration& config, int width)
      : jobs_(p, config),
        a_(p.a()),
        a_box_{weights::box_depth, static_cast<int>(std::min<int64_t>(width, p.m))},
        read_once_(p.m <= width * std::max<int64_t>(1, p.groups)) {
    // Each strip is a matrix with some rows for each cell, so that one box brings a step's cells.
    const weights::Layout& layout = jobs_.layout();
    const int row_bytes = layout.cell.row_bytes(), cell_rows = layout.cell.bytes() / row_bytes;
    strips_ = {Element::u8,
               layout.cells * cell_rows,
               row_bytes,
               row_bytes,
               layout.matrices * layout.strips,
               layout.cells * layout.cell.bytes(),
               weights::packed_alignment};
    step_ = {row_bytes,
             config.tiling.deep * cell_rows,
             CU_TENSOR_MAP_SWIZZLE_NONE,
             false,
             true,
             config.tiling.across};
  }

  WeightsParams params(const Operands& o, void* workspace) const {
    return {jobs_.job(o, workspace),
            a_box_.rows * weights::box_row_bytes,
            step_.rows,
            has_batches(a_),
            read_once_,
            make_tensor_map(a_, o.a, a_box_),
            make_tensor_map(strips_, o.packed_weights, step_)};
  }

 private:
  weights::Jobs jobs_;
  Storage a_, strips_{};
  Box a_box_, step_{};
  bool read_once_;
};

template <int rows, int consumers>
struct WeightsBlock {
  static constexpr int width = rows, warpgroups = consumers;
  /// Whether the loaders give registers to the others, for which they must be a whole warpgroup.
  static constexpr bool trades = width >= 64;
  static constexpr int threads =
      warpgroups * warpgroup_threads + (trades ? warpgroup_threads : 2 * warp_threads);
  static constexpr int producer_registers = warpgroups == 2 ? 40 : 32;
  static constexpr int consumer_registers = warpgroups == 2 ? 232 : 160;
  static constexpr int most_cluster = width >= 32 ? 2 : 1;
  /// A loader is less than this many pieces ahead.
  static constexpr int pieces = 2 * max_stages;
  static constexpr int barriers_at = pieces * sizeof(weights::Piece);
};

/// Calls `loader_of(piece)(stage, landed)` for each step, when its stage is free.
template <class Block, class Announce, class LoaderOf>
__device__ __forceinline__ void fill_ring(const WeightsParams& p, StageRing& ring,
                                          const Announce& announce, const LoaderOf& loader_of) {
  const weights::Tiling& tiling = p.job.tiling;
  if (p.job.groups.count != 0) wait_for_previous_kernel();
  weights::Schedule<Block::width> schedule(tiling.walk, p.job.groups,
                                           static_cast<int>(blockIdx.x) >> (tiling.cluster - 1));
#pragma unroll 1
  for (int count = 0;; ++count) {
    weights::Piece piece = schedule.next();
    piece.column = piece.column * tiling.cluster + cluster_rank();
    for (int* field :
         {&piece.matrix, &piece.first_row, &piece.column, &piece.first_step, &piece.steps})
      *field = __shfl_sync(~0U, *field, 0);
    announce(piece, count);
    if (count == 0) wait_for_previous_kernel();
    if (piece.steps == 0) break;
    auto load = loader_of(piece);
#pragma unroll 1
    for (int step = 0; step < piece.steps; ++step) {
      const Barrier landed = ring.acquire();
      load(aligned_shared_memory() + ring.stage() * tiling.stage_bytes, landed);
      ring.advance();
    }
  }
  let_next_kernel_start();
  // An empty stage tells the consumers to look at the piece without steps.
  const Barrier landed = ring.acquire();
  if (elect_one()) landed.arrive();
  if (tiling.cluster == 1) return;
  for (int i = 1; i < tiling.stages; ++i) {
    ring.advance();
    ring.acquire();
  }
}

template <class Block>
__device__ __forceinline__ void load_cells(const WeightsParams& p, StageRing ring,
                                           weights::Piece* pieces) {
  const weights::Job& job = p.job;
  const weights::Tiling& tiling = job.tiling;
  const uint64_t policy = cache_policy(p.read_once);
  const auto origin_of = [&](const weights::Piece& piece) {
    return BoxOrigin{0, piece.first_step * p.step_rows,
                     piece.matrix * job.matrix_strips + piece.column * tiling.across};
  };
  if (elect_one()) prefetch_map(p.cells);
  const auto announce = [&](const weights::Piece& piece, int count) {
    if (!elect_one()) return;
    pieces[count % Block::pieces] = piece;
    if (count != 0) return;
    constexpr int prefetched_steps = 2;
    // The previous kernel may still write the weights, but L2 would see that.
    const BoxOrigin first = origin_of(piece);
    for (int i = 0; i < prefetched_steps; ++i) {
      if (i < piece.steps) tma_prefetch(p.cells, {0, first.row + i * p.step_rows, first.batch});
    }
  };
  fill_ring<Block>(p, ring, announce, [&](const weights::Piece& piece) {
    return [&, at = origin_of(piece)](uint32_t stage, Barrier landed) mutable {
      if (elect_one()) {
        landed.arrive_expecting(Block::warpgroups * job.cell_bytes);
        tma_load(stage + tiling.cells_at, p.cells, at, landed, policy);
      }
      at.row += p.step_rows;
    };
  });
}

template <class Block>
__device__ __forceinline__ void load_activations(const WeightsParams& p, StageRing ring) {
  constexpr int box_bytes = Block::width * weights::box_row_bytes;
  const weights::Tiling& tiling = p.job.tiling;
  if (elect_one()) prefetch_map(p.a);
  fill_ring<Block>(
      p, ring, [](const weights::Piece&, int) {},
      [&](const weights::Piece& piece) {
        const BoxOrigin first{piece.first_step * tiling.deep * weights::cell_depth, piece.first_row,
                              p.a_is_batch ? piece.matrix : 0};
        return [&, at = first](uint32_t stage, Barrier landed) mutable {
          const auto origin = [&](int box) {
            return BoxOrigin{at.col + box * weights::box_depth, at.row, at.batch};
          };
          if (elect_one()) {
            landed.arrive_expecting(tiling.deep * weights::cell_boxes * p.box_bytes);
#pragma unroll
            for (int box = 0; box < Block::warpgroups * weights::cell_boxes; box += 2) {
              if (box >= tiling.deep * weights::cell_boxes) break;
              if (tiling.cluster == 1) {
                tma_load(stage + box * box_bytes, p.a, origin(box), landed);
                tma_load(stage + (box + 1) * box_bytes, p.a, origin(box + 1), landed);
              } else {
                tma_multicast(stage + (box + cluster_rank()) * box_bytes, p.a,
                              origin(box + cluster_rank()), landed, 3);
              }
            }
          }
          at.col += tiling.deep * weights::cell_depth;
        };
      });
}

template <class In, class Block>
__device__ __forceinline__ void consume(const weights::Job& job, StageRing ring, uint8_t* shared,
                                        const weights::Piece* pieces) {
  const weights::Multiplier<In, Block::width, Block::warpgroups> self(job);
  const CellOperands at{shared + self.cell_at(), shared_address(shared) + self.boxes_at(),
                        job.tiling.stage_bytes, job.format.has_zero_points};
  wait_for_previous_kernel();
#pragma unroll 1
  for (int count = 0;; ++count) {
    StageRing(ring).take();
    const weights::Piece& piece = pieces[count % Block::pieces];
    const int all_steps = __shfl_sync(~0U, piece.steps, 0);
    if (all_steps == 0) return;
    self.prepare(piece);
    float sums[Block::width / 2] = {};
    pin(sums);
    const int steps = __shfl_sync(~0U, self.own_steps(piece), 0);
    const auto multiply = [&](auto known) {
      using Half = typename decltype(known)::Half;
      if constexpr (Block::width <= 16) {
        multiply_by_warp<In, Half>(sums, ring, at, steps);
      } else {
        multiply_by_warpgroup<In, Half>(sums, ring, at, steps);
      }
    };
    if (steps > 0) weights::with_known<In>(job.format, multiply);
    if (steps < all_steps) ring.release(ring.take());
    self.finish(weights::Piece(piece), sums, shared);
    __syncwarp();
  }
}

template <class In, class Block>
__global__ void __launch_bounds__(Block::threads, 1)
    wgmma_weights(const __grid_constant__ WeightsParams p) {
  constexpr int consumer_warps = 4 * Block::warpgroups;
  const weights::Tiling& tiling = p.job.tiling;
  auto* const shared = static_cast<uint8_t*>(__cvta_shared_to_generic(aligned_shared_memory()));
  auto* const pieces = reinterpret_cast<weights::Piece*>(shared + tiling.own_at);
  const StageRing ring(aligned_shared_memory() + tiling.own_at + Block::barriers_at, tiling.stages,
                       Block::most_cluster == 1 ? 1 : tiling.cluster);
  const int warp = warp_index();
  if (warp < 4 && elect_one()) ring.init<4>(2, consumer_warps, warp);
  __syncthreads();
  if (tiling.cluster > 1) {
    cluster_arrive_relaxed();
    cluster_wait();
  }
  if (warp >= consumer_warps) {
    if constexpr (Block::trades) give_up_registers<Block::producer_registers>();
    if (warp == consumer_warps) load_cells<Block>(p, ring, pieces);
    if (warp == consumer_warps + 1) load_activations<Block>(p, ring);
  } else {
    if constexpr (Block::trades) claim_registers<Block::consumer_registers>();
    consume<In, Block>(p.job, ring, shared, pieces);
  }
}

template <class In, class Block>
weights::CompiledBlock compile_block() {
  constexpr int least_stages = 3;
  const auto plan = [](const Problem& p, const weights::Configuration& config) {
    const weights::Tiling& tiling = config.tiling;
    const LaunchShape shape{dim3(tiling.walk.workers * tiling.cluster), Block::threads,
                            config.shared_bytes, tiling.cluster, true};
    const auto run = [shape, launches = WeightsLaunches(p, config, Block::width)](
                         const Operands& o, const Queue& queue) {
      launch(wgmma_weights<In, Block>, shape, queue.stream, launches.params(o, queue.workspace));
    };
    return Plan{run, prepare_launch(wgmma_weights<In, Block>, shape)};
  };
  return {{Block::width, Block::warpgroups, least_stages, max_stages,
           Block::barriers_at + ring_barrier_bytes, Block::most_cluster},
          plan};
}

template <Types types, class... Blocks>
Kernel weights_kernel_of() {
  return weights::make_kernel({"wgmma_weights", types, Architectures::hopper()},
                              {cost::Model::wgmma_weights,
                               {compile_block<typename Elements<types>::In, Blocks>()...},
                               [](const Problem& p) {
                                 return within_tma_range(p.a()) ? nullptr
                                                                : "A is too large for TMA";
                               }});
}

template <Types types>
Kernel weights_kernel() {
  return weights_kernel_of<types, WeightsBlock<8, 4>, WeightsBlock<16, 4>, WeightsBlock<32, 4>,
                           WeightsBlock<64, 3>, WeightsBlock<128, 2>, WeightsBlock<128, 3>,
                           WeightsBlock<256, 2>>();
}

}  // namespace gemm::hopper
