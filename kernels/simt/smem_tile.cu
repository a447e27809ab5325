// The block copies a tile of A and of B into shared memory, where each value is used 32 times.
// Limited by the shared-memory reads behind every FMA.
#include "device/epilogue.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads) smem_tile(Args<float> args) {
  static_assert(Tile::threads == Tile::m * Tile::n, "each element of a tile needs one thread");
  __shared__ float a_tile[Tile::m][Tile::k];
  __shared__ float b_tile[Tile::k][Tile::n];
  const int row = threadIdx.x / Tile::n;
  const int col = threadIdx.x % Tile::n;
  float sum = 0;

  Block<Tile> block(args);
  for (; block.has_k_left(); block.advance()) {
    copy_elements<Tile::threads>(block.a, a_tile);
    copy_elements<Tile::threads>(block.b, b_tile);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile::k; ++k) sum = fmaf(a_tile[row][k], b_tile[k][col], sum);
    __syncthreads();
  }
  store_element(args, block.row + row, block.col + col, sum);
}

using Tile = TileShape<32, 32, 32, 32 * 32>;
const Registration registration(rung(3, "smem_tile", {config<Tile>(smem_tile<Tile>)}));

}  // namespace
}  // namespace gemm::simt
