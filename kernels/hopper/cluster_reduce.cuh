// Split-K within a cluster: no workspace and no second kernel. The tile's rows are dealt out to the
// blocks, each block sends its sums of a row to the row's owner, and the owner adds them in order.
#pragma once

#include "device/divisor.hpp"
#include "hopper/fragment_store.cuh"
#include "hopper/shared_layout.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

/// `inbox` is shared memory for [block][owned row][padded column] floats. Every block must have
/// started, which the cluster barrier phase that is open on entry shows. Ends the next phase too.
template <class Tile, bool paired_rows, class Out>
__device__ __forceinline__ void reduce_in_cluster(const typename Tile::Sums& sums, Output<Out> out,
                                                  bool transposed, BoxOrigin tile, uint32_t inbox,
                                                  Divisor blocks, int rank, int warp) {
  constexpr int pitch = Tile::n + exchange_padding;
  const int rows = min(Tile::m, static_cast<int>(transposed ? out.n : out.m) - tile.row);
  const int cols = static_cast<int>(transposed ? out.m : out.n) - tile.col;
  const int block_floats = blocks.divide(Tile::m + blocks.value() - 1) * pitch;

  cluster_wait();
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = warp * warp_rows + fragment_row<paired_rows>(half);
    if (row >= rows) continue;
    const int owned = blocks.divide(row);
    const uint32_t target =
        in_block(inbox + 4 * (rank * block_floats + owned * pitch + fragment_col()),
                 row - owned * blocks.value());
    for_each_pair(sums, half, [&](int block, float2 pair) {
      if (8 * block >= cols) return;
      asm volatile("st.shared::cluster.v2.f32 [%0], {%1, %2};" ::"r"(target + 32 * block),
                   "f"(pair.x), "f"(pair.y)
                   : "memory");
    });
  }
  cluster_arrive();
  cluster_wait();

  constexpr int row_runs = Tile::n / 4;
  out = out.of_batch(tile.batch);
  const auto* received = static_cast<const float*>(__cvta_shared_to_generic(inbox));
  for (int run = warp * warp_threads + lane_index();; run += Tile::consumers * warpgroup_threads) {
    const int row = run / row_runs * blocks.value() + rank;
    const int col = run % row_runs * 4;
    if (row >= rows) break;
    if (col >= cols) continue;
    float total[4] = {};
    for (int block = 0; block < blocks.value(); ++block) {
      const auto part = *reinterpret_cast<const Vector<float, 4>*>(received + block * block_floats +
                                                                   run / row_runs * pitch + col);
#pragma unroll
      for (int i = 0; i < 4; ++i) total[i] += part.values[i];
    }
    store_sums(out, transposed, tile.row + row, tile.col + col, total);
  }
}

}  // namespace gemm::hopper
