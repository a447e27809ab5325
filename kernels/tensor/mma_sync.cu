// The instructions under WMMA, whose register layout is known: ldmatrix fetches a fragment in one
// go from swizzled shared memory, with neither padding nor bank conflicts, and mma.sync multiplies
// it. Limited by the wait for global loads, which only another block on the SM can hide.
#include "tensor/plain_launch.cuh"
#include "tensor/tile_writer.cuh"
#include "tensor/warp_product.cuh"

namespace gemm::tensor {
namespace {

template <Types types, class Tile>
__global__ void __launch_bounds__(Tile::threads) mma_sync(MmaArgs<types, int64_t> args) {
  using Loader = OperandLoader<types, Tile, false, false, int64_t>;
  const BlockWork<int64_t> work = plain_work<Tile>(args);
  const uint32_t stage = shared_address(block_memory());
  Loader loader(args, work);
  WarpProduct<types, Tile, Loader> product;
  for (int64_t k_left = args.k; k_left > 0; k_left -= Loader::k) {
    __syncthreads();
    loader.template load_step<Copy::through_registers>(stage, k_left);
    __syncthreads();
    product.add_step(stage);
  }
  const float* plane = product.stage_sums();
  TileWriter<Tile, typename Elements<types>::Out>(args, work).write(plane);
}

using Shape = Tile<128, 128, 128, 2, 2, 1, 1>;

template <Types types>
Kernel describe() {
  return plain_kernel<types>("mma_sync", 2, Shape::shape, mma_sync<types, Shape>);
}

const Registration f16(describe<Types::f16>());
const Registration bf16(describe<Types::bf16>());
const Registration f16_f32(describe<Types::f16_f32>());

}  // namespace
}  // namespace gemm::tensor
