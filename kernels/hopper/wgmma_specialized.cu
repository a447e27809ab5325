// One warpgroup only loads and two only multiply, so neither waits on the other's instructions, and
// the producer's registers go to a tile twice as wide. Limited by each block's start and its
// stores, during which the tensor cores idle.
#include "hopper/single_tile.cuh"

namespace gemm::hopper {
namespace {

using Tile = BlockTile<128, 256>;
constexpr int threads = (Tile::consumers + 1) * warpgroup_threads;
constexpr int stage_count = 4;

template <class In, class Out>
__global__ void __launch_bounds__(threads, 1)
    wgmma_specialized(const __grid_constant__ SingleTileParams<Out> p) {
  const int consumer_warp = warp_index() - 4;
  const uint32_t stages = aligned_shared_memory();
  StageRing ring(stages + stage_count * Tile::stage_bytes, stage_count);
  if (threadIdx.x == 0) ring.init(2, Tile::consumers * 4);
  __syncthreads();

  const BoxOrigin tile = p.origin();
  if (consumer_warp < 0) {
    give_up_registers<40>();
    if (consumer_warp != -1) return;
    for (int step = 0; step < p.schedule.k_steps; ++step)
      load_both<Tile>(ring, p, stages, tile, step);
  } else {
    claim_registers<232>();
    Tile::Sums sums;
    DirectLoop<In>::template run<Tile>(
        sums, ring, stage_operands<Tile>(stages, consumer_warp / 4, p.a, p.b), p.schedule.k_steps,
        [](int /*steps_left*/, const auto& /*drain*/) { return 0; });
    store_fragment<false, false>(p.out, tile.row + consumer_warp * warp_rows, tile.col, sums);
  }
}

template <Types types>
Kernel kernel() {
  using E = Elements<types>;
  return single_tile_kernel<Tile>("wgmma_specialized", types, 5,
                                  wgmma_specialized<typename E::In, typename E::Out>, threads,
                                  stage_count);
}

const Registration f16(kernel<Types::f16>());
const Registration bf16(kernel<Types::bf16>());
const Registration f16_f32(kernel<Types::f16_f32>());

}  // namespace
}  // namespace gemm::hopper
