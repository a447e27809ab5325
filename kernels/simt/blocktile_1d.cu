// Each thread computes a short column of C, so one value of B, held in a register, feeds several
// FMAs. Limited by the shared-memory read of A that every FMA still needs.
#include "device/epilogue.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads) blocktile_1d(Args<float> args) {
  static_assert(Tile::thread_n == 1, "a thread must own a single column");
  __shared__ float a_tile[Tile::m][Tile::k];
  __shared__ float b_tile[Tile::k][Tile::n];
  const int row = threadIdx.x / Tile::n * Tile::thread_m;
  const int col = threadIdx.x % Tile::n;
  float sums[Tile::thread_m] = {};

  Block<Tile> block(args);
  for (; block.has_k_left(); block.advance()) {
    copy_elements<Tile::threads>(block.a, a_tile);
    copy_elements<Tile::threads>(block.b, b_tile);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile::k; ++k) {
      const float b = b_tile[k][col];
#pragma unroll
      for (int i = 0; i < Tile::thread_m; ++i) sums[i] = fmaf(a_tile[row + i][k], b, sums[i]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < Tile::thread_m; ++i) {
    store_element(args, block.row + row + i, block.col + col, sums[i]);
  }
}

using Tile = BlockTile<64, 64, 8, 8, 1>;
const Registration registration(rung(4, "blocktile_1d", {config<Tile>(blocktile_1d<Tile>)}));

}  // namespace
}  // namespace gemm::simt
