// wgmma_persistent.cuh in bf16. Each type has a file, so that they compile side by side.
#include "hopper/persistent_offer.cuh"

namespace gemm::hopper {

static const Registration registration(persistent_16bit_kernel<Types::bf16>());

}  // namespace gemm::hopper
