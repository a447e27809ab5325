// wgmma_persistent.cuh for 16-bit inputs with another output. FP16 to FP32 is f16_f32.
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

template <class In, class Out, class... MoreTiles>
static Kernel kernel_of(Types types) {
  return persistent_kernel(types, 0,
                           compile_tiles<DirectLoop<In>, Out, MoreTiles..., BlockTile<128, 256>,
                                         BlockTile<128, 128>, BlockTile<64, 64>>());
}

Kernel with_16bit_outputs(Kernel kernel) {
  using Bf16 = __nv_bfloat16;
  using Fp8 = __nv_fp8_e4m3;
  const Types types = kernel.info.types;
  if (types == Types::f16) {
    kernel = with_output(kernel, OutputType::bf16, kernel_of<__half, Bf16>(types));
    return with_output(kernel, OutputType::e4m3, kernel_of<__half, Fp8>(types));
  }
  kernel =
      with_output(kernel, OutputType::f32,
                  kernel_of<Bf16, float, BlockTile<192, 192>, BlockTile<128, 192>,
                            BlockTile<128, 64>, BlockTile<64, 256>, BlockTile<64, 128>>(types));
  kernel = with_output(kernel, OutputType::f16, kernel_of<Bf16, __half>(types));
  return with_output(kernel, OutputType::e4m3, kernel_of<Bf16, Fp8>(types));
}

}  // namespace gemm::hopper
