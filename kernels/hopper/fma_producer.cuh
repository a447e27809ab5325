// The warpgroup that fills the stages: by TMA where an operand's rows are aligned and count k, and
// otherwise by cp.async, which can transpose and takes any alignment.
#pragma once

#include "hopper/stage_ring.cuh"
#include "hopper/tma.cuh"
#include "simt/async_loader.cuh"
#include "simt/scheduled.cuh"

namespace gemm::hopper {

/// Only those of operands with simt::Access::runs are filled in. A box is one padded panel: TMA
/// cannot pad, so it loads four columns more than are used.
struct OperandMaps {
  CUtensorMap a, b;
};

/// One operand's tiles for one task.
template <class Layout>
class OperandFeed {
 public:
  __device__ __forceinline__ OperandFeed(const simt::Operand& operand, const CUtensorMap& map,
                                         int64_t first_index, int64_t first_k, int batch,
                                         unsigned thread)
      : loader_(operand, first_index, first_k, thread),
        map_(map),
        origin_{static_cast<int>(first_index), static_cast<int>(first_k), batch},
        by_tma_(operand.access == simt::Access::runs),
        whole_(operand.size - first_index >= Layout::extent) {}

  __device__ int tma_bytes() const { return by_tma_ ? Layout::floats * sizeof(float) : 0; }

  /// For one thread.
  __device__ __forceinline__ void start_tma(uint32_t tile, int step, Barrier landed) const {
    if (!by_tma_) return;
#pragma unroll
    for (int index = 0; index < Layout::extent; index += Layout::panel) {
      tma_load(tile + Layout::offset(0, index) * sizeof(float), map_,
               {origin_.col + index, origin_.row + step * Layout::depth, origin_.batch}, landed);
    }
  }

  /// For every thread.
  __device__ __forceinline__ void start_copies(uint32_t tile, int k_left) {
    if (by_tma_) return;
    if (whole_ && k_left == Layout::depth) {
      loader_.template copy_next<false>(tile, k_left);
    } else {
      loader_.copy_next(tile, k_left);
    }
  }

 private:
  simt::AsyncLoader<Layout, warpgroup_threads> loader_;
  const CUtensorMap& map_;
  BoxOrigin origin_;
  bool by_tma_, whole_;
};

/// Each thread arrives when its copies have landed, and one more arrival announces TMA's bytes.
constexpr int producer_arrivals = warpgroup_threads + 1;

template <class Tile>
__device__ __forceinline__ void produce(const simt::ScheduledArgs& args, const OperandMaps& maps,
                                        const simt::Task& task, uint32_t buffers, StageRing& ring,
                                        unsigned thread) {
  using Stage = simt::Stage<Tile>;
  OperandFeed<typename Stage::A> a(task.a, maps.a, task.row, task.first_k,
                                   args.stride_a == 0 ? 0 : task.batch, thread);
  OperandFeed<typename Stage::B> b(task.b, maps.b, task.col, task.first_k,
                                   args.stride_b == 0 ? 0 : task.batch, thread);
  const int last_k = args.k_left<Tile>(task, task.steps - 1);
  const bool first_warp = warp_index() % (warpgroup_threads / warp_threads) == 0;
#pragma unroll 1
  for (int step = 0; step < task.steps; ++step) {
    const Barrier landed = ring.wait_until_free();
    const uint32_t a_tile = buffers + ring.stage() * Stage::bytes;
    const uint32_t b_tile = a_tile + Stage::b_bytes_in;
    if (first_warp && elect_one()) {
      landed.arrive_expecting(a.tma_bytes() + b.tma_bytes());
      a.start_tma(a_tile, step, landed);
      b.start_tma(b_tile, step, landed);
    }
    const int k_left = step + 1 < task.steps ? Tile::k : last_k;
    a.start_copies(a_tile, k_left);
    b.start_copies(b_tile, k_left);
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(landed.offset)
                 : "memory");
    ring.advance();
  }
}

}  // namespace gemm::hopper
