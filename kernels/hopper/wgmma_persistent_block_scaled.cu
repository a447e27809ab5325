// wgmma_persistent.cuh in e4m3 with block scales. Those by column are for the transposed product,
// whose narrow tiles fit a small M.
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

Bf16Tiles block_scaled_tiles() {
  return compile_tiles<Fp8Loop<ScaleUse::by_row>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<128, 64>,
                       BlockTile<64, 128>, BlockTile<64, 64>>() +
         compile_tiles<Fp8Loop<ScaleUse::by_column>, __nv_bfloat16, BlockTile<128, 128>,
                       BlockTile<128, 64>, BlockTile<64, 64>>();
}

}  // namespace gemm::hopper
