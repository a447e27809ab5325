// Each warp owns a square of the block's tile, so that its lanes share most of what they read, and
// a thread's tile grows to 8 x 16. Limited by the instructions and registers that copying takes.
#include "simt/fragments.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

constexpr int threads_per_sm = 256;

/// For each k, the warp reads warp_m + warp_n floats and does warp_m * warp_n FMAs with them. Lanes
/// in one row of its rectangle read the same values of A, and those in one column the same of B.
template <class Tile>
__device__ __forceinline__ void multiply_in_warp(Accumulator<Tile>& accumulator,
                                                 PaddedTile<Tile::m> a_tile,
                                                 SharedTile<Tile::n> b_tile, Position mine) {
  Fragment<Tile> values[2];
  values[0].load(a_tile, b_tile, 0, mine);
#pragma unroll
  for (int k = 0; k < Tile::k; ++k) {
    if (k + 1 < Tile::k) values[(k + 1) % 2].load(a_tile, b_tile, k + 1, mine);
    accumulator.add(values[k % 2]);
  }
}

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, threads_per_sm / Tile::threads)
    warptile(Args<float> args) {
  static_assert(Tile::slices == 1, "each part of the tile must belong to one warp");
  using SharedA = PaddedTile<Tile::m>;
  __shared__ __align__(16) float a_buffers[2][Tile::k * SharedA::pitch];
  __shared__ __align__(16) float b_buffers[2][Tile::k * Tile::n];
  const Position mine = Tile::position(threadIdx.x);  // its warp's corner, plus its lane's offset
  Accumulator<Tile> accumulator;
  RunLoader<Tile> loader;

  Block<Tile> block(args);
  loader.fetch(block.a, block.b);
  for (int buffer = 0; block.has_k_left(); buffer ^= 1) {
    const SharedA a_tile{a_buffers[buffer]};
    const SharedTile<Tile::n> b_tile{b_buffers[buffer]};
    loader.store(a_tile, b_tile);
    block.advance();
    loader.fetch(block.a, block.b);
    __syncthreads();
    multiply_in_warp<Tile>(accumulator, a_tile, b_tile, mine);
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

template <class... Tiles>
Kernel warptile_kernel() {
  return rung(10, "warptile", {config<Tiles>(warptile<Tiles>)...});
}

const Registration registration(
    warptile_kernel<WarpTile<128, 256, 8, 64, 64, 8, 16>, WarpTile<128, 128, 8, 64, 64, 8, 16>,
                    WarpTile<64, 128, 16, 32, 64, 8, 8>>());

}  // namespace
}  // namespace gemm::simt
