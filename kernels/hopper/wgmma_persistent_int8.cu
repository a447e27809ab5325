// wgmma_persistent.cuh in int8: with tensor or row scales to BF16, and without any to exact INT32.
#include "hopper/end_scales.cuh"
#include "hopper/int8_loop.cuh"
#include "hopper/persistent_offer.cuh"

namespace gemm::hopper {
namespace {

Kernel int8_kernel() {
  using Scaled = EndScaled<Int8Loop<false>>;
  const Kernel exact = persistent_kernel(Types::int8, 0,
                                         compile_tiles<Int8Loop<true>, int32_t, BlockTile<128, 256>,
                                                       BlockTile<128, 128>, BlockTile<64, 64>>());
  Kernel kernel = persistent_kernel(
      Types::int8, 0,
      compile_tiles<Scaled, __nv_bfloat16, BlockTile<128, 256>, BlockTile<128, 128>,
                    BlockTile<128, 64>, BlockTile<64, 64>>() +
          compile_tiles<Grouped<Scaled>, __nv_bfloat16, BlockTile<128, 256>, BlockTile<64, 128>>());
  kernel.info.declared.scales = {Scales::none, Scales::tensor, Scales::row};
  return leaving_output(kernel, Element::i32, exact);
}

const Registration registration(int8_kernel());

}  // namespace
}  // namespace gemm::hopper
