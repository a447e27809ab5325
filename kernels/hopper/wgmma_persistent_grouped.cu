// wgmma_persistent.cuh for grouped products in 16 bits.
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

template <class Element>
static std::vector<CompiledVariant<Element>> grouped_tiles() {
  return compile_tiles<Grouped<DirectLoop<Element>>, Element, BlockTile<128, 256>,
                       BlockTile<128, 192>, BlockTile<128, 128>, BlockTile<64, 256>,
                       BlockTile<64, 128>>();
}

Bf16Tiles grouped_bf16_tiles() { return grouped_tiles<__nv_bfloat16>(); }
std::vector<CompiledVariant<__half>> grouped_f16_tiles() { return grouped_tiles<__half>(); }

}  // namespace gemm::hopper
