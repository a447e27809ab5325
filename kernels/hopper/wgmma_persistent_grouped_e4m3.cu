// wgmma_persistent.cuh for grouped products in e4m3: with block scales, with any others or none,
// and with fast accumulation.
#include "hopper/end_scales.cuh"
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

template <class Loop>
static Bf16Tiles grouped_tiles() {
  return compile_tiles<Grouped<Loop>, __nv_bfloat16, BlockTile<128, 256>, BlockTile<128, 192>,
                       BlockTile<128, 128>, BlockTile<64, 128>>();
}

Bf16Tiles grouped_e4m3_tiles() {
  return grouped_tiles<Fp8Loop<ScaleUse::by_row>>() + grouped_tiles<EndScaled<Fp8Loop<>>>() +
         compile_tiles<Grouped<EndScaled<DirectLoop<E4m3>>>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 128>>();
}

}  // namespace gemm::hopper
