// Every load moves 16 bytes. For that, A's tile is transposed on its way into shared memory.
// Limited by the wait for each tile, which bank conflicts in the transposing stores make longer.
#include "simt/fragments.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) vectorized(Args<float> args) {
  __shared__ __align__(16) float a_buffer[Tile::k * Tile::m];
  __shared__ __align__(16) float b_buffer[Tile::k * Tile::n];
  const SharedTile<Tile::m> a_tile{a_buffer};
  const SharedTile<Tile::n> b_tile{b_buffer};
  const Position mine = Tile::position(threadIdx.x);
  Accumulator<Tile> accumulator;
  RunsOfA<Tile> a_runs;
  RunsOfB<Tile> b_runs;

  Block<Tile> block(args);
  for (; block.has_k_left(); block.advance()) {
    a_runs.fetch(block.a);
    b_runs.fetch(block.b);
    a_runs.for_each([&](float4 four, int row, int k) {
      *a_tile.at(k, row) = four.x;
      *a_tile.at(k + 1, row) = four.y;
      *a_tile.at(k + 2, row) = four.z;
      *a_tile.at(k + 3, row) = four.w;
    });
    b_runs.for_each(
        [&](float4 four, int k, int col) { *reinterpret_cast<float4*>(b_tile.at(k, col)) = four; });
    __syncthreads();
    accumulator.template multiply<Tile::k>(a_tile, b_tile, mine);
    __syncthreads();
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(6, "vectorized", {config<Tile>(vectorized<Tile>)}));

}  // namespace
}  // namespace gemm::simt
