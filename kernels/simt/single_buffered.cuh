// The loop of vectorized.cu, for the rungs that change only the layout of A's tile in shared
// memory.
#pragma once

#include "simt/fragments.cuh"
#include "simt/loaders.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {

/// Copy, wait, multiply, wait.
template <class Tile, class SharedA>
__device__ __forceinline__ void single_buffered_product(const Args<float>& args) {
  __shared__ __align__(16) float a_buffer[Tile::k * SharedA::pitch];
  __shared__ __align__(16) float b_buffer[Tile::k * Tile::n];
  const SharedA a_tile{a_buffer};
  const SharedTile<Tile::n> b_tile{b_buffer};
  const Position mine = Tile::position(threadIdx.x);
  Accumulator<Tile> accumulator;
  RunLoader<Tile> loader;

  Block<Tile> block(args);
  for (; block.has_k_left(); block.advance()) {
    loader.fetch(block.a, block.b);
    loader.store(a_tile, b_tile);
    __syncthreads();
    accumulator.template multiply<Tile::k>(a_tile, b_tile, mine);
    __syncthreads();
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

}  // namespace gemm::simt
