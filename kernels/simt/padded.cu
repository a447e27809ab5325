// The first cure for bank conflicts: rows of A's tile are four floats longer, so lanes that store
// to different rows hit different banks. Limited by the wait for each tile.
#include "simt/single_buffered.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) padded(Args<float> args) {
  single_buffered_product<Tile, PaddedTile<Tile::m>>(args);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(7, "padded", {config<Tile>(padded<Tile>)}));

}  // namespace
}  // namespace gemm::simt
