// The warpgroup that fills the stages. TMA cannot transpose, so a tile whose k is contiguous is
// transposed where it landed, at two instructions for each 128 floats.
#pragma once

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
struct TmaTile {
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

  /// Four lanes transpose a 4 x 4 patch: ldmatrix deals each of its rows out to them, which leaves
  /// each lane holding one of its columns.
  __device__ __forceinline__ static void transpose(uint32_t tile, unsigned thread) {
    using simt::run;
    constexpr int row_patches = Layout::depth / run;
    constexpr int pass_rows = warpgroup_threads / row_patches;
    static_assert(pass_rows % run == 0 && Layout::panel % pass_rows == 0,
                  "a tile's patches must split evenly among a warpgroup");
    // Lane 8 * i + p gives the address of row i of its warp's p-th patch.
    const unsigned given = thread / warp_threads * 8 + thread % 8, held = thread / run;
    const unsigned given_row = given / row_patches * run + thread % warp_threads / 8;
    const uint32_t source =
        tile + (given_row * Layout::depth + given % row_patches * run) * sizeof(float);
    const uint32_t target =
        tile + Layout::offset(held % row_patches * run + thread % run, held / row_patches * run) *
                   sizeof(float);

    uint4 columns[Layout::extent / pass_rows];
#pragma unroll
    for (int row = 0; row < Layout::extent; row += pass_rows) {
      uint4& c = columns[row / pass_rows];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(c.x), "=r"(c.y), "=r"(c.z), "=r"(c.w)
                   : "r"(source + row * Layout::depth * int{sizeof(float)})
                   : "memory");
    }
    wait_at<warpgroup_threads>(stage_read_for_transposing);
#pragma unroll
    for (int row = 0; row < Layout::extent; row += pass_rows) {
      *static_cast<uint4*>(__cvta_shared_to_generic(
          target + Layout::offset(0, row) * int{sizeof(float)})) = columns[row / pass_rows];
    }
  }
};

template <class Tile, class Ring>
class Producer {
 public:
  __device__ Producer(const simt::ScheduledArgs& args, const OperandMaps& maps, uint32_t buffers,
                      Ring ring)
      : args_(args), maps_(maps), buffers_(buffers), loading_(ring), finishing_(ring) {}

  /// Called by the whole warpgroup; `warp` counts within it.
  __device__ __forceinline__ void run(int warp, unsigned thread) {
    WorkQueue queue(args_.schedule, static_cast<int>(blockIdx.x));
    int started = 0;  // counts no further than the ring is long
    for (Work work{}; queue.next(args_.schedule, work);) {
      const TilePlace place = args_.schedule.locate(work.tile);
#pragma unroll 1
      for (int step = work.k_begin; step < work.k_end; ++step, loading_.advance()) {
        if (started >= in_flight) finish_stage(thread);
        if (started == Ring::stages) {
          Ring::wait_until_released(loading_.stage());
        } else {
          ++started;
        }
        // The warps take turns, so that each scheduler loses the same few slots.
        if (step % (warpgroup_threads / warp_threads) == warp && elect_one()) load(place, step);
      }
    }
#pragma unroll 1
    for (int i = 0; i < min(started, in_flight); ++i) finish_stage(thread);
    let_next_kernel_start();
#pragma unroll 1
    for (int stage = 0; stage < started; ++stage) Ring::wait_until_released(stage);
  }

 private:
  using Stage = simt::Stage<Tile>;
  using A = TmaTile<typename Stage::A>;
  using B = TmaTile<typename Stage::B>;
  static constexpr int in_flight = std::max(2, Ring::stages - 2);
  static_assert(in_flight < Ring::stages, "a tile must leave room for three stages");

  __device__ __forceinline__ void load(const TilePlace& place, int step) const {
    const uint32_t tile = buffers_ + loading_.stage() * Stage::bytes;
    const Barrier landed = loading_.landed();
    // Without this, TMA can overtake reads of the stage that are still queued.
    fence_async_proxy();
    landed.arrive_expecting(A::bytes(args_.a.k_contiguous()) + B::bytes(args_.b.k_contiguous()));
    A::load(tile, maps_.a, args_.a.k_contiguous(), place.row * Tile::m, step * Tile::k,
            args_.stride_a == 0 ? 0 : place.batch, landed);
    B::load(tile + Stage::b_bytes_in, maps_.b, args_.b.k_contiguous(), place.col * Tile::n,
            step * Tile::k, args_.stride_b == 0 ? 0 : place.batch, landed);
  }

  __device__ __forceinline__ void finish_stage(unsigned thread) {
    const uint32_t tile = buffers_ + finishing_.stage() * Stage::bytes;
    finishing_.landed().wait(finishing_.parity());
    if (args_.a.k_contiguous()) A::transpose(tile, thread);
    if (args_.b.k_contiguous()) B::transpose(tile + Stage::b_bytes_in, thread);
    __syncwarp();
    if (elect_one()) finishing_.ready().arrive();
    finishing_.advance();
  }

  const simt::ScheduledArgs& args_;
  const OperandMaps& maps_;
  uint32_t buffers_;
  Ring loading_, finishing_;
};

}  // namespace gemm::hopper
