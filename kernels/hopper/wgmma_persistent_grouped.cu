// wgmma_persistent.cuh for grouped products, in bf16 and in e4m3 with block scales.
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

Bf16Tiles grouped_bf16_tiles() {
  return compile_tiles<Grouped<DirectLoop<__nv_bfloat16>>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<64, 256>,
                       BlockTile<64, 128>>();
}

Bf16Tiles grouped_e4m3_tiles() {
  return compile_tiles<Grouped<Fp8Loop<ScaleUse::by_row>>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<64, 128>>();
}

}  // namespace gemm::hopper
