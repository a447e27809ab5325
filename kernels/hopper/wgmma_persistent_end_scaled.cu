// wgmma_persistent.cuh in e4m3 with tensor or row scales, and with fast accumulation.
#include "hopper/end_scales.cuh"
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

Bf16Tiles end_scaled_tiles() {
  return compile_tiles<EndScaled<Fp8Loop<>>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<128, 64>,
                       BlockTile<64, 128>, BlockTile<64, 64>>() +
         compile_tiles<EndScaled<DirectLoop<E4m3>>, __nv_bfloat16, BlockTile<128, 256>,
                       BlockTile<128, 128>>();
}

}  // namespace gemm::hopper
