// What the teaching rungs share: one block for each tile of C, and their registration.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/args.cuh"
#include "device/launch.cuh"
#include "device/math.hpp"
#include "simt/window.cuh"

namespace gemm::simt {

/// This block's tile of C, and the rows of A and columns of B that it is made from. The grid has
/// one dimension, because the other two end at 65535 blocks.
template <class Tile>
struct Block {
  int64_t row, col;
  Window a, b;

  __device__ explicit Block(const Args<float>& args) {
    const auto tiles_n = static_cast<unsigned>(ceil_div(args.n, Tile::n));
    row = int64_t{blockIdx.x / tiles_n} * Tile::m;
    col = int64_t{blockIdx.x % tiles_n} * Tile::n;
    a = Window{args.a, args.lda, args.m, args.k}.from(row, 0);
    b = Window{args.b, args.ldb, args.k, args.n}.from(0, col);
  }

  __device__ bool has_k_left() const { return a.cols > 0; }
  __device__ void advance() {
    a = a.from(0, Tile::k);
    b = b.from(Tile::k, 0);
  }
};

/// One compiled tile shape of a rung.
struct RungConfig {
  std::string name;
  void (*function)(Args<float>);
  int m, n, threads;
};

template <class Tile>
RungConfig config(void (*function)(Args<float>)) {
  return {Tile::name(), function, Tile::m, Tile::n, Tile::threads};
}

/// A kernel of the `f32` ladder. Of configurations that fit a problem equally well, the first runs.
Kernel rung(int place, std::string name, std::vector<RungConfig> configs);

}  // namespace gemm::simt
