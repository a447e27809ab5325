// Every load moves 16 bytes. For that, A's tile is transposed on its way into shared memory.
// Limited by the wait for each tile, which bank conflicts in the transposing stores make longer.
#include "simt/main_loops.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) vectorized(Args<float> args) {
  single_buffered_product<Tile, SharedTile<Tile::m>>(args);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(6, "vectorized", {config<Tile>(vectorized<Tile>)}));

}  // namespace
}  // namespace gemm::simt
