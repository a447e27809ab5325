// The next tiles are fetched into registers during the FMAs, and a second shared buffer saves one
// barrier of two. Limited by shared-memory bandwidth: a warp reads a wide, flat strip of the tile.
#include "simt/main_loops.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) double_buffer(Args<float> args) {
  double_buffered_product<Tile>(args);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(9, "double_buffer", {config<Tile>(double_buffer<Tile>)}));

}  // namespace
}  // namespace gemm::simt
