// wgmma_persistent.cuh in f32_split: both operands are split into 16-bit parts in the workspace.
#include "hopper/persistent_offer.cuh"
#include "hopper/split_loop.cuh"

namespace gemm::hopper {

static const Registration registration(persistent_kernel(
    Types::f32_split, 0,
    compile_tiles<SplitLoop, float, BlockTile<128, 128>, BlockTile<128, 64>, BlockTile<64, 64>>()));

}  // namespace gemm::hopper
