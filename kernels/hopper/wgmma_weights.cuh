// Quantized weights under 16-bit activations. The roles are exchanged: the weights are wgmma's A,
// and are decoded in its registers, so a tile can be as narrow as 8 rows of op(A). One warp loads
// cells and finds the pieces, another loads op(A), and the warpgroups multiply. Limited by memory
// for a few rows, and by the tensor cores for many.
#pragma once

#include "device/launch.cuh"
#include "hopper/stage_ring.cuh"
#include "hopper/tensor_map.hpp"
#include "hopper/tma.cuh"
#include "hopper/wgmma.cuh"
#include "weights/block.cuh"
#include "weights/mma_cell.cuh"
#include "weights/offer.hpp"
#include "weights/schedule.cuh"

namespace gemm::hopper {

struct WeightsParams {
  weights::Job job;
  int box_bytes;  // that TMA brings; a box has no rows that op(A) lacks
  bool a_is_batch, read_once;
  int knobs;
  CUtensorMap a;
};

template <int rows, int consumers, int blocks = 1, bool by_mma = false>
struct WeightsBlock {
  static constexpr int width = rows, warpgroups = consumers, resident = blocks;
  static constexpr bool mma = by_mma;
  static constexpr bool trades = width > 64;
  static constexpr int threads =
      warpgroups * warpgroup_threads + (trades ? warpgroup_threads : 2 * warp_threads);
  static constexpr int producer_registers = warpgroups == 2 ? 40 : 32;
  static constexpr int consumer_registers = warpgroups == 2 ? 232 : warpgroups == 3 ? 160 : 112;
  /// The steps of 16 that are decoded while as many others multiply.
  static constexpr int group_steps = warpgroups == 4 && width >= 64 ? 2 : 4;
  /// A loader is less than this many pieces ahead.
  static constexpr int pieces = 2 * max_stages;
  static constexpr int barriers_at = pieces * sizeof(weights::Piece);
};

/// Calls `load(piece, stage, landed, step)` for each step, when its stage is free.
template <class Block, class Announce, class Load>
__device__ __forceinline__ void fill_ring(const WeightsParams& p, StageRing& ring,
                                          const Announce& announce, const Load& load) {
  const weights::Tiling& tiling = p.job.tiling;
  if (p.job.groups.count != 0) wait_for_previous_kernel();
  weights::Schedule<Block::width> schedule(tiling.walk, p.job.groups,
                                           static_cast<int>(blockIdx.x) >> (tiling.cluster - 1));
#pragma unroll 1
  for (int count = 0;; ++count) {
    weights::Piece piece = schedule.next();
    piece.column = piece.column * tiling.cluster + cluster_rank();
    announce(piece, count);
    if (count == 0) wait_for_previous_kernel();
    if (piece.steps == 0) break;
#pragma unroll 1
    for (int step = 0; step < piece.steps; ++step) {
      const Barrier landed = ring.acquire();
      if (elect_one())
        load(piece, aligned_shared_memory() + ring.stage() * tiling.stage_bytes, landed, step);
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
  const uint64_t policy = cache_policy(p.read_once && (p.knobs & 1) == 0);
  const auto bytes_of = [&](int first_step, int steps) {
    return min(steps * tiling.deep, job.strip_cells - first_step * tiling.deep) * job.cell_bytes;
  };
  const auto announce = [&](const weights::Piece& piece, int count) {
    if (!elect_one()) return;
    pieces[count % Block::pieces] = piece;
    if (count != 0 || piece.steps == 0 || (p.knobs & 2) != 0) return;
      // The previous kernel may still write the weights, but L2 would see that.
#pragma unroll 1
    for (int place = 0; place < tiling.across; ++place) {
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                       job.first_cell(piece, piece.column * tiling.across + place)),
                   "r"(bytes_of(piece.first_step, min(piece.steps, p.knobs >> 4)))
                   : "memory");
    }
  };
  fill_ring<Block>(p, ring, announce,
                   [&](const weights::Piece& piece, uint32_t stage, Barrier landed, int step) {
                     const int bytes = bytes_of(piece.first_step + step, 1),
                               run = tiling.deep * job.cell_bytes;
                     landed.arrive_expecting(tiling.across * bytes);
#pragma unroll 1
                     for (int place = 0; place < tiling.across; ++place) {
                       bulk_load(stage + tiling.cells_at + place * run,
                                 job.first_cell(piece, piece.column * tiling.across + place) +
                                     int64_t{step} * run,
                                 bytes, landed, policy);
                     }
                   });
}

template <class Block>
__device__ __forceinline__ void load_activations(const WeightsParams& p, StageRing ring) {
  const weights::Tiling& tiling = p.job.tiling;
  if (elect_one()) prefetch_map(p.a);
  fill_ring<Block>(
      p, ring, [](const weights::Piece&, int) {},
      [&](const weights::Piece& piece, uint32_t stage, Barrier landed, int step) {
        const int boxes = tiling.deep * weights::cell_boxes;
        landed.arrive_expecting(boxes * p.box_bytes);
#pragma unroll 1
        for (int box = cluster_rank(); box < boxes; box += tiling.cluster) {
          const BoxOrigin at{((piece.first_step + step) * boxes + box) * weights::box_depth,
                             piece.first_row, p.a_is_batch ? piece.matrix : 0};
          const uint32_t target = stage + box * Block::width * weights::box_row_bytes;
          tiling.cluster == 1 ? tma_load(target, p.a, at, landed)
                              : tma_multicast(target, p.a, at, landed, 3);
        }
      });
}

/// A group of wgmma runs while the next is decoded into other registers.
template <class In, class Block, class Half>
__device__ __forceinline__ void multiply_cells(float (&sums)[Block::width / 2],
                                               const weights::Job& job, StageRing& ring,
                                               const uint8_t* first_cell, uint32_t first_boxes,
                                               int steps) {
  constexpr int group_steps = Block::group_steps;
  const int thread = static_cast<int>(threadIdx.x % warpgroup_threads);
  uint32_t a[2][group_steps][4];
  int previous = 0;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int stage = ring.take(), offset = stage * job.tiling.stage_bytes;
    if constexpr (Block::mma) {
      weights::multiply_cell<In, Half>(sums, first_cell + offset, first_boxes + offset,
                                       job.format.has_zero_points);
      __syncwarp();
      ring.release(stage);
      continue;
    }
#pragma unroll
    for (int half = 0; half < weights::cell_boxes; ++half) {
      const Half codes(first_cell + offset, half, thread, job.format.has_zero_points);
      const uint32_t box = first_boxes + offset + half * Block::width * weights::box_row_bytes;
#pragma unroll
      for (int first = 0; first < weights::half_steps; first += group_steps) {
        auto& group = a[(half * weights::half_steps + first) / group_steps % 2];
#pragma unroll
        for (int i = 0; i < group_steps; ++i) codes.decode(first + i, group[i]);
#pragma unroll
        for (int i = 0; i < 4 * group_steps; ++i) asm volatile("" : "+r"(group[i / 4][i % 4]));
        wgmma_begin();
#pragma unroll
        for (int i = 0; i < group_steps; ++i)
          wgmma_16bit<In, true>(sums, group[i], descriptor<true>(box, first + i), true);
        wgmma_commit();
        wgmma_wait<1>();
        if (half == 0 && first == 0) ring.release(previous, step > 0);
      }
    }
    previous = stage;
  }
  if constexpr (Block::mma) return;
  wgmma_wait<0>();
  pin(sums);
  ring.release(previous, steps > 0);
}

template <class In, class Block>
__device__ __forceinline__ void consume(const weights::Job& job, StageRing ring, uint8_t* shared,
                                        const weights::Piece* pieces) {
  const weights::Multiplier<In, Block::width, Block::warpgroups> self(job);
  wait_for_previous_kernel();
#pragma unroll 1
  for (int count = 0;; ++count) {
    StageRing(ring).take();
    const weights::Piece& piece = pieces[count % Block::pieces];
    if (piece.steps == 0) return;
    self.prepare(piece);
    float sums[Block::width / 2] = {};
    pin(sums);
    const int steps = __shfl_sync(~0U, self.own_steps(piece), 0);
    weights::with_known<In>(job.format, [&](auto known) {
      multiply_cells<In, Block, typename decltype(known)::Half>(
          sums, job, ring, shared + self.cell_at(), shared_address(shared) + self.boxes_at(),
          steps);
    });
    if (steps < piece.steps) ring.release(ring.take());
    self.finish(weights::Piece(piece), sums, shared);
  }
}

template <class In, class Block>
__global__ void __launch_bounds__(Block::threads, Block::resident)
    wgmma_weights(const __grid_constant__ WeightsParams p) {
  constexpr int consumer_warps = 4 * Block::warpgroups;
  const weights::Tiling& tiling = p.job.tiling;
  auto* const shared = static_cast<uint8_t*>(__cvta_shared_to_generic(aligned_shared_memory()));
  auto* const pieces = reinterpret_cast<weights::Piece*>(shared + tiling.own_at);
  const StageRing ring(aligned_shared_memory() + tiling.own_at + Block::barriers_at, tiling.stages,
                       tiling.cluster);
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

inline int dev_knobs = 4 << 4;

template <class In, class Block>
void add_candidates(const Problem& p, const Device& device, Offer& offer) {
  // A tile that is mostly empty is never the best.
  if (Block::width > 8 && Block::width >= 4 * p.m) return;
  const weights::BlockShape shape{Block::width,
                                  Block::warpgroups,
                                  3,
                                  max_stages,
                                  Block::barriers_at + ring_barrier_bytes,
                                  Block::width >= 32 ? 2 : 1,
                                  Block::resident,
                                  std::max(4.0 * Block::width, 160.0)};
  for (const weights::Configuration& config : weights::configurations(p, device, shape)) {
    const weights::Tiling& tiling = config.tiling;
    const LaunchShape launch_shape{dim3(tiling.walk.workers * tiling.cluster), Block::threads,
                                   config.shared_bytes, tiling.cluster, true};
    const auto run = [=](const Operands& o, const Queue& queue) {
      const int rows = static_cast<int>(std::min<int64_t>(Block::width, p.m));
      const WeightsParams params{weights::job_of(p, config, o, queue.workspace),
                                 rows * weights::box_row_bytes,
                                 has_batches(p.a()),
                                 p.m <= Block::width * std::max<int64_t>(1, p.groups),
                                 dev_knobs,
                                 make_tensor_map(p.a(), o.a, {weights::box_depth, rows})};
      LaunchShape own = launch_shape;
      own.overlap_previous = (dev_knobs & 4) == 0;
      launch(wgmma_weights<In, Block>, own, queue.stream, params);
    };
    offer.candidates.push_back(
        {config.name + (Block::mma ? "_mma" : ""), config.cost_us, config.workspace_bytes, [=] {
           return Plan{run, prepare_launch(wgmma_weights<In, Block>, launch_shape)};
         }});
  }
}

template <Types types, class... Blocks>
Kernel weights_kernel_of() {
  return weights::make_kernel(
      "wgmma_weights", types, Architectures::hopper(), [](const Problem& p, const Device& device) {
        if (!within_tma_range(p.a())) return decline("A is too large for TMA");
        Offer offer = decline("its stages do not fit in shared memory");
        (add_candidates<typename Elements<types>::In, Blocks>(p, device, offer), ...);
        return offer;
      });
}

}  // namespace gemm::hopper
