// The next tiles are fetched into registers during the FMAs, and a second shared buffer saves one
// barrier of two. Limited by shared-memory bandwidth: a warp reads a wide, flat strip of the tile.
#include "simt/fragments.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) double_buffer(Args<float> args) {
  using SharedA = PaddedTile<Tile::m>;
  __shared__ __align__(16) float a_buffers[2][Tile::k * SharedA::pitch];
  __shared__ __align__(16) float b_buffers[2][Tile::k * Tile::n];
  const Position mine = Tile::position(threadIdx.x);
  Accumulator<Tile> accumulator;
  RunLoader<Tile> loader;

  Block<Tile> block(args);
  loader.fetch(block.a, block.b);
  for (int buffer = 0; block.has_k_left(); buffer ^= 1) {
    const SharedA a_tile{a_buffers[buffer]};
    const SharedTile<Tile::n> b_tile{b_buffers[buffer]};
    loader.store(a_tile, b_tile);
    block.advance();
    loader.fetch(block.a, block.b);  // These loads are in flight during the FMAs below.
    __syncthreads();
    accumulator.template multiply<Tile::k>(a_tile, b_tile, mine);
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(9, "double_buffer", {config<Tile>(double_buffer<Tile>)}));

}  // namespace
}  // namespace gemm::simt
