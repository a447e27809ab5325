// The two main loops that copy through registers. Rungs that share one differ in the layout of A's
// tile in shared memory, or in where their threads lie.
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

/// The next tiles travel to registers while these are multiplied, then go to the other buffer.
template <class Tile>
__device__ __forceinline__ void double_buffered_product(const Args<float>& args) {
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
    loader.fetch(block.a, block.b);
    __syncthreads();
    accumulator.template multiply<Tile::k>(a_tile, b_tile, mine);
  }
  accumulator.store(args, block.row + mine.row, block.col + mine.col);
}

}  // namespace gemm::simt
