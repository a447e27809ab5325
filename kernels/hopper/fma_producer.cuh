// The warps that fill the stages: one starts the TMA loads, and a warpgroup transposes a tile whose
// k is contiguous where it landed, at two instructions for each 128 floats. They only get the issue
// slots in which the FMA warps stall, so neither can afford the other's work as well.
#pragma once

#include "device/elements.cuh"
#include "device/matrices.cuh"
#include "hopper/fma_ring.cuh"
#include "hopper/tensor_map.hpp"
#include "hopper/tma.cuh"
#include "simt/scheduled.cuh"
#include "simt/stage.cuh"

namespace gemm::hopper {

struct OperandMaps {
  CUtensorMap a, b;
};

/// One operand's tile of a stage.
template <class Layout>
class TmaTile {
 public:
  /// TMA cannot pad either, so a panel's box takes one run more than is used.
  static Box box(bool k_contiguous) {
    if (k_contiguous) return {Layout::depth, Layout::extent, CU_TENSOR_MAP_SWIZZLE_NONE};
    return {Layout::Panel::pitch, Layout::depth, CU_TENSOR_MAP_SWIZZLE_NONE};
  }

  __device__ static int bytes(bool k_contiguous) {
    return (k_contiguous ? Layout::depth * Layout::extent : Layout::floats) * sizeof(float);
  }

  __device__ __forceinline__ static void load(uint32_t tile, const CUtensorMap& map,
                                              bool k_contiguous, int index, int k, int batch,
                                              Barrier landed) {
    if (k_contiguous) return tma_load(tile, map, {k, index, batch}, landed);
#pragma unroll
    for (int panel = 0; panel < Layout::extent; panel += Layout::panel) {
      tma_load(tile + Layout::offset(0, panel) * sizeof(float), map, {index + panel, k, batch},
               landed);
    }
  }

  /// Works out a thread's part in transposing the first stage's `tile`.
  __device__ __forceinline__ TmaTile(uint32_t tile, unsigned thread) {
    using simt::run;
    // Lane 8 * i + p gives the address of row i of its warp's p-th patch.
    const unsigned given = thread / warp_threads * 8 + thread % 8, held = thread / run;
    const unsigned row = given / row_patches * run + thread % warp_threads / 8;
    const int to =
        Layout::offset(held % row_patches * run + thread % run, held / row_patches * run);
    source_ =
        simt::pinned(tile + (row * Layout::depth + given % row_patches * run) * sizeof(float));
    target_ = simt::pinned(tile + to * sizeof(float));
  }

  /// Four lanes transpose a 4 x 4 patch: ldmatrix deals each of its rows out to them, which leaves
  /// each lane holding one of its columns.
  __device__ __forceinline__ void transpose(int stage_offset) const {
    const uint32_t source = source_ + stage_offset, target = target_ + stage_offset;
    Vector<uint32_t, 4> columns[Layout::extent / pass_rows];
#pragma unroll
    for (int row = 0; row < Layout::extent; row += pass_rows) {
      load_matrices<false>(columns[row / pass_rows].values,
                           source + row * Layout::depth * int{sizeof(float)});
    }
    wait_at<warpgroup_threads>(stage_read_for_transposing);
#pragma unroll
    for (int row = 0; row < Layout::extent; row += pass_rows) {
      *static_cast<Vector<uint32_t, 4>*>(__cvta_shared_to_generic(
          target + Layout::offset(0, row) * int{sizeof(float)})) = columns[row / pass_rows];
    }
  }

 private:
  static constexpr int row_patches = Layout::depth / simt::run;
  static constexpr int pass_rows = warpgroup_threads / row_patches;
  static_assert(pass_rows % simt::run == 0 && Layout::panel % pass_rows == 0,
                "a tile's patches must split evenly among a warpgroup");

  uint32_t source_, target_;
};

template <class Tile>
using TmaTileA = TmaTile<typename simt::Stage<Tile>::A>;
template <class Tile>
using TmaTileB = TmaTile<typename simt::Stage<Tile>::B>;

/// For one whole warp.
template <class Tile, class Ring>
__device__ __forceinline__ void load_stages(const simt::ScheduledArgs& args,
                                            const OperandMaps& maps, uint32_t buffers, Ring ring) {
  using Stage = simt::Stage<Tile>;
  const bool turn_a = args.a.k_contiguous(), turn_b = args.b.k_contiguous();
  const int bytes = TmaTileA<Tile>::bytes(turn_a) + TmaTileB<Tile>::bytes(turn_b);
  Pace<Ring, Ring::stages> pace(ring);
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
    const TilePlace place = args.schedule.locate(work.tile);
#pragma unroll 1
    for (int step = work.k_begin; step < work.k_end; ++step, ring.advance()) {
      pace.step();
      if (elect_one()) {
        const uint32_t tile = buffers + ring.stage() * Stage::bytes;
        // Without this, TMA can overtake reads of the stage that are still queued.
        fence_async_proxy();
        ring.landed().arrive_expecting(bytes);
        TmaTileA<Tile>::load(tile, maps.a, turn_a, place.row * Tile::m, step * Tile::k,
                             args.stride_a == 0 ? 0 : place.batch, ring.landed());
        TmaTileB<Tile>::load(tile + Stage::b_bytes_in, maps.b, turn_b, place.col * Tile::n,
                             step * Tile::k, args.stride_b == 0 ? 0 : place.batch, ring.landed());
      }
      __syncwarp();
    }
  }
  pace.finish();
}

/// For a whole warpgroup. It keeps behind the loads, so that it seldom has to poll for one.
template <class Tile, class Ring>
__device__ __forceinline__ void transpose_stages(const simt::ScheduledArgs& args, uint32_t buffers,
                                                 Ring ring, unsigned thread) {
  using Stage = simt::Stage<Tile>;
  Pace<Ring, (Ring::stages > 3 ? 3 : 2)> pace(ring);
  const TmaTileA<Tile> a(buffers, thread);
  const TmaTileB<Tile> b(buffers + Stage::b_bytes_in, thread);
  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
#pragma unroll 1
    for (int step = work.k_begin; step < work.k_end; ++step, ring.advance()) {
      pace.step();
      ring.landed().wait(ring.parity());
      if (args.a.k_contiguous()) a.transpose(ring.stage() * Stage::bytes);
      if (args.b.k_contiguous()) b.transpose(ring.stage() * Stage::bytes);
      ring.ready().arrive();
    }
  }
  pace.finish();
}

}  // namespace gemm::hopper
