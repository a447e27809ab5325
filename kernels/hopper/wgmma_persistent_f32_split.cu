// wgmma_persistent.cuh in f32_split. The operands are split into 16-bit parts in the workspace, or
// the larger one in registers.
#include "hopper/persistent_offer.cuh"
#include "hopper/split_loop.cuh"
#include "hopper/split_register_loop.cuh"

namespace gemm::hopper {
namespace {

template <class Loop, class... Others>
std::vector<CompiledVariant<float>> tiles() {
  return compile_tiles<Loop, float, BlockTile<128, 128>, BlockTile<128, 64>, Others...>();
}

const Registration registration(persistent_kernel(Types::f32_split, 0,
                                                  tiles<SplitLoop<false>, BlockTile<64, 64>>() +
                                                      tiles<SplitLoop<true>, BlockTile<64, 64>>() +
                                                      tiles<SplitRegisterLoop>()));

}  // namespace
}  // namespace gemm::hopper
