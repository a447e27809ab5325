// wgmma_persistent.cuh in e4m3 with another output than BF16: with any scales or none, and with
// fast accumulation.
#include "hopper/end_scales.cuh"
#include "hopper/fp8_loop.cuh"
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

template <class Out>
static Kernel kernel_of() {
  return persistent_kernel(
      Types::e4m3, 0,
      compile_tiles<EndScaled<Fp8Loop<>>, Out, BlockTile<128, 256>, BlockTile<128, 128>,
                    BlockTile<64, 64>>() +
          compile_tiles<Fp8Loop<ScaleUse::by_row>, Out, BlockTile<128, 256>, BlockTile<128, 128>,
                        BlockTile<64, 64>>() +
          compile_tiles<EndScaled<DirectLoop<E4m3>>, Out, BlockTile<128, 256>>());
}

Kernel with_fp8_outputs(Kernel kernel) {
  kernel = with_output(kernel, OutputType::f32, kernel_of<float>());
  kernel = with_output(kernel, OutputType::f16, kernel_of<__half>());
  return with_output(kernel, OutputType::e4m3, kernel_of<__nv_fp8_e4m3>());
}

}  // namespace gemm::hopper
