// wgmma_weights.cuh under f16 activations.
#include "hopper/wgmma_weights.cuh"

namespace gemm::hopper {
namespace {

const Registration registration(weights_kernel<Types::f16>());

}  // namespace
}  // namespace gemm::hopper
