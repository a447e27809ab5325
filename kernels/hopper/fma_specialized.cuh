// FP32 on Hopper with three kinds of warps: some fill stages by TMA, some write C, and eight
// issue almost nothing but FMAs and shared-memory reads. Limited by those reads and by register
// banks.
#pragma once

#include "hopper/fma_producer.cuh"
#include "hopper/fma_staging.cuh"

namespace gemm::hopper {

inline constexpr int fma_block_threads = fma_threads + 2 * warpgroup_threads;

/// A tile and the shape of its main loop, which takes `Unroll` k a turn. With `Carry`, the last
/// values read in a turn are multiplied in the next, which hides that turn's first reads.
template <class WarpTile, int Unroll, bool Carry = false>
struct FmaTile : WarpTile {
  static constexpr int unroll = Unroll;
  static constexpr bool carry = Carry;
  static_assert(WarpTile::slice_k % unroll == 0 && unroll % 2 == 0,
                "a slice of k must be whole turns of the loop, and a turn whole pairs of k");
};

/// Shared memory holds the stages, the staged tile and the barriers, in this order.
template <class Tile>
struct FmaMemory {
  static constexpr int limit = 227 * 1024, barrier_bytes = 256, most_stages = 9;
  static constexpr int stage_bytes = simt::Stage<Tile>::bytes;
  static constexpr int staged_bytes = StagedTile<Tile>::floats * sizeof(float);
  static constexpr int stages =
      std::min((limit - staged_bytes - barrier_bytes) / stage_bytes, most_stages);
  static constexpr int bytes = stages * stage_bytes + staged_bytes + barrier_bytes;

  static_assert(Tile::threads == fma_threads, "a tile must be shared among eight warps");
  static_assert(Tile::k % 8 == 0, "tiles must start on the 128-byte boundaries that TMA needs");
};

template <class Tile>
__device__ __forceinline__ void multiply_stage(const simt::Stage<Tile>& stage,
                                               simt::Fragment<Tile> (&values)[2],
                                               simt::Accumulator<Tile>& accumulator) {
  using PanelA = decltype(stage.a);
  using PanelB = decltype(stage.b);
  constexpr int a_row_bytes = PanelA::pitch * sizeof(float);
  constexpr int b_row_bytes = PanelB::pitch * sizeof(float);
  // Stepping 32-bit addresses leaves the loop no counter and no multiplication.
  uint32_t a = shared_address(stage.a.first), b = shared_address(stage.b.first);
  const uint32_t end = a + Tile::slice_k * a_row_bytes;
#pragma unroll 1
  do {
#pragma unroll
    for (int k = 0; k < Tile::unroll; ++k) {
      values[k % 2].load(PanelA{simt::shared_floats(a)}, PanelB{simt::shared_floats(b)}, k, {});
      accumulator.add(values[(Tile::carry ? k + 1 : k) % 2]);
    }
    a += Tile::unroll * a_row_bytes;
    b += Tile::unroll * b_row_bytes;
  } while (Tile::unroll < Tile::slice_k && a != end);
}

template <class Tile, class Ring>
__device__ __forceinline__ void multiply_tiles(const simt::ScheduledArgs& args, float* buffers,
                                               Ring ring, StagedTile<Tile>& staged) {
  const simt::Stage<Tile> stages(buffers, Tile::position(threadIdx.x),
                                 Tile::slice(threadIdx.x) * Tile::slice_k);
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
    simt::Accumulator<Tile> accumulator;
    simt::Fragment<Tile> values[2] = {};
#pragma unroll 1
    for (int left = work.k_end - work.k_begin; left > 0; --left, ring.advance()) {
      const simt::Stage<Tile> stage = stages[ring.stage()];
      ring.ready().wait(ring.parity());
      multiply_stage(stage, values, accumulator);
      ring.release();
    }
    if (Tile::carry) accumulator.add(values[1]);
    staged.put(accumulator, work.slot < 0 ? args.out.alpha : 1, threadIdx.x);
  }
}

template <class Tile>
__global__ void __launch_bounds__(fma_block_threads, 1)
    fma_specialized(const __grid_constant__ simt::ScheduledArgs args,
                    const __grid_constant__ OperandMaps maps) {
  using Memory = FmaMemory<Tile>;
  using Ring = FmaRing<Memory::stages>;
  extern __shared__ __align__(128) float fma_buffers[];
  float* staged_buffer = fma_buffers + Memory::stages * simt::Stage<Tile>::floats;
  const uint32_t barriers = shared_address(staged_buffer) + Memory::staged_bytes;
  const Barrier drained{barriers + Ring::barrier_bytes};
  const Ring ring(barriers);
  StagedTile<Tile> staged(staged_buffer, drained);

  if (threadIdx.x == 0) {
    drained.init(writer_threads);
    ring.init();
  } else if (threadIdx.x == warp_threads) {
    prefetch_map(maps.a);
    prefetch_map(maps.b);
  }
  __syncthreads();
  wait_for_previous_kernel();

  constexpr int group_warps = warpgroup_threads / warp_threads;
  const int warp = warp_index();
  const unsigned thread = threadIdx.x % warpgroup_threads;
  if (warp < 2 * group_warps) {
    claim_registers<200>();
    multiply_tiles(args, fma_buffers, ring, staged);
  } else if (warp < 3 * group_warps) {
    give_up_registers<56>();
    transpose_stages<Tile>(args, shared_address(fma_buffers), ring, thread);
  } else {
    give_up_registers<56>();
    if (warp == 4 * group_warps - 1)
      return load_stages<Tile>(args, maps, shared_address(fma_buffers), ring);
    WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
    for (Work work{}; queue.next(args.schedule, work);) {
      staged.drain(args.destination<Tile>(work), thread);
    }
  }
}

}  // namespace gemm::hopper
