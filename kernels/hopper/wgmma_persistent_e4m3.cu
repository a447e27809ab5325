// wgmma_persistent.cuh in e4m3. An operand that is not K-major is transposed into the workspace.
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

static const Registration registration(with_fp8_outputs(
    persistent_kernel(Types::e4m3, 0,
                      compile_tiles<Fp8Loop<>, __nv_bfloat16, BlockTile<128, 256>,
                                    BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<128, 64>,
                                    BlockTile<64, 128>, BlockTile<64, 64>>() +
                          end_scaled_tiles() + block_scaled_tiles() + grouped_e4m3_tiles())));

}  // namespace gemm::hopper
