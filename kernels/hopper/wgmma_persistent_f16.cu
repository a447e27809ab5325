// wgmma_persistent.cuh in f16. Each type has a file, so that they compile side by side.
#include "hopper/more_tiles.cuh"

namespace gemm::hopper {

static const Registration registration(
    with_16bit_outputs(persistent_16bit_kernel<Types::f16>(grouped_f16_tiles())));

}  // namespace gemm::hopper
