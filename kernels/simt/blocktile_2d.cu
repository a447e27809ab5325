// Each thread computes 8 x 8 of C as a sum of outer products: 16 values read feed 64 FMAs.
// Limited by the instructions spent on moving one float at a time.
#include "simt/fragments.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) blocktile_2d(Args<float> args) {
  __shared__ float a_tile[Tile::m][Tile::k];
  __shared__ float b_tile[Tile::k][Tile::n];
  const Position mine = Tile::position(threadIdx.x);
  Accumulator<Tile> accumulator;

  Block<Tile> block(args);
  for (; block.has_k_left(); block.advance()) {
    copy_elements<Tile::threads>(block.a, a_tile);
    copy_elements<Tile::threads>(block.b, b_tile);
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < Tile::k; ++k) {
      Fragment<Tile> values;
#pragma unroll
      for (int i = 0; i < Tile::thread_m; ++i) values.a[i] = a_tile[mine.row + values.row(i)][k];
#pragma unroll
      for (int j = 0; j < Tile::thread_n; ++j) values.b[j] = b_tile[k][mine.col + values.col(j)];
      accumulator.add(values);
    }
    __syncthreads();
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(5, "blocktile_2d", {config<Tile>(blocktile_2d<Tile>)}));

}  // namespace
}  // namespace gemm::simt
