// wgmma_persistent.cuh in f32_split. The operands are split into 16-bit parts in the workspace, or
// the larger one in registers.
#include "hopper/persistent_offer.cuh"
#include "hopper/split_loop.cuh"
#include "hopper/split_register_loop.cuh"

namespace gemm::hopper {
namespace {

Kernel kernel() {
  auto compiled =
      compile_tiles<SplitLoop, float, BlockTile<128, 128>, BlockTile<128, 64>, BlockTile<64, 64>>();
  for (const auto& variant :
       compile_tiles<SplitRegisterLoop, float, BlockTile<128, 128>, BlockTile<128, 64>>()) {
    compiled.push_back(variant);
  }
  return persistent_kernel(Types::f32_split, 0, compiled);
}

const Registration registration(kernel());

}  // namespace
}  // namespace gemm::hopper
