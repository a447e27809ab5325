// TMA brings whole tiles into shared memory and wgmma multiplies them from there, so operands never
// pass through registers. Limited by the warps that multiply also having to start the loads, and by
// the small tile's traffic through shared memory.
#include "hopper/single_tile.cuh"

namespace gemm::hopper {
namespace {

using Tile = BlockTile<128, 128>;
constexpr int threads = Tile::consumers * warpgroup_threads;
constexpr int stage_count = 3;

template <class In, class Out>
__global__ void __launch_bounds__(threads, 2)
    wgmma_tma(const __grid_constant__ SingleTileParams<Out> p) {
  const int warp = warp_index();
  const uint32_t stages = aligned_shared_memory();
  StageRing reading(stages + stage_count * Tile::stage_bytes, stage_count);
  StageRing filling = reading;
  if (threadIdx.x == 0) reading.init(2, threads / warp_threads);
  __syncthreads();

  const BoxOrigin tile = p.origin();
  int loaded = 0;
  const auto load_next = [&] {
    if (warp == 0 && loaded < p.schedule.k_steps)
      load_both<Tile>(filling, p, stages, tile, loaded++);
    __syncwarp();
  };
  for (int i = 0; i < stage_count - 1; ++i) load_next();
  Tile::Sums sums;
  DirectLoop<In>::template run<Tile>(
      sums, reading, stage_operands<Tile>(stages, warp / 4, p.a, p.b), p.schedule.k_steps,
      [&](int steps_left, const auto& /*drain*/) {
        load_next();
        return steps_left - 1;
      });
  store_fragment<false, false>(p.out, tile.row + warp * warp_rows, tile.col, sums);
}

template <Types types>
Kernel kernel() {
  using E = Elements<types>;
  return single_tile_kernel<Tile>("wgmma_tma", types, 4, wgmma_tma<typename E::In, typename E::Out>,
                                  threads, stage_count);
}

const Registration f16(kernel<Types::f16>());
const Registration bf16(kernel<Types::bf16>());
const Registration f16_f32(kernel<Types::f16_f32>());

}  // namespace
}  // namespace gemm::hopper
