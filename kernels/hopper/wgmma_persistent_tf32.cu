// wgmma_persistent.cuh in tf32. TMA rounds the inputs. One operand that is not K-major goes through
// registers; only a second one has to be transposed into the workspace.
#include "hopper/persistent_offer.cuh"
#include "hopper/tf32_register_loop.cuh"

namespace gemm::hopper {
namespace {

template <class Loop>
std::vector<CompiledVariant<float>> tiles() {
  return compile_tiles<Loop, float, BlockTile<128, 256>, BlockTile<128, 128>, BlockTile<128, 64>,
                       BlockTile<64, 64>>();
}

const Registration registration(
    persistent_kernel(Types::tf32, 0, tiles<DirectLoop<float>>() + tiles<Tf32RegisterLoop>()));

}  // namespace
}  // namespace gemm::hopper
