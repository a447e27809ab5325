// wgmma_weights.cuh under bf16 activations.
#include "hopper/wgmma_weights.cuh"

namespace gemm::hopper {
namespace {

const Registration registration(weights_kernel<Types::bf16>());

}  // namespace
}  // namespace gemm::hopper
