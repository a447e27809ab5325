// wgmma_persistent.cuh in bf16. Each type has a file, so that they compile side by side.
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

static const Registration registration(
    with_16bit_outputs(persistent_16bit_kernel<Types::bf16>(grouped_bf16_tiles())));

}  // namespace gemm::hopper
