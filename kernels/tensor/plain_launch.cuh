// What the first two rungs share: one block for each tile of C, row by row, and no transposes.
#pragma once

#include <climits>
#include <cstdint>

#include "device/launch.cuh"
#include "device/math.hpp"
#include "tensor/block.cuh"
#include "tensor/choices.hpp"

namespace gemm::tensor {

template <class Tile, Types types>
__device__ __forceinline__ BlockWork<int64_t> plain_work(const MmaArgs<types, int64_t>& args) {
  const auto tiles_n = static_cast<uint32_t>(ceil_div(args.n, Tile::n));
  return {0, int64_t{blockIdx.x / tiles_n} * Tile::m, int64_t{blockIdx.x % tiles_n} * Tile::n, 0,
          args.k};
}

template <Types types>
Kernel plain_kernel(const char* name, int rung, TileShape tile,
                    void (*function)(MmaArgs<types, int64_t>)) {
  const auto offer = [=](const Problem& p, const Device&) -> Offer {
    if (p.trans_a || p.trans_b) return decline("it takes no transposes; mma_pipelined does");
    const int64_t tiles = ceil_div(p.m, tile.m) * ceil_div(p.n, tile.n);
    if (tiles > INT_MAX) return decline("C has more tiles than a grid has blocks");
    const LaunchShape shape{dim3(tiles), tile.threads(), static_cast<size_t>(tile.shared_bytes(1))};
    const auto run = [=](const Operands& operands, const Queue& queue) {
      launch(function, shape, queue.stream, MmaArgs<types, int64_t>::make(p, operands));
    };
    const auto prepare = [=] { return Plan{run, prepare_launch(function, shape)}; };
    return {{Candidate{tile_name({tile.m, tile.n, step_depth(tile, types)}), 0, 0, prepare}}, {}};
  };
  return {{name, types, Architectures::ampere_or_later(), rung}, offer};
}

}  // namespace gemm::tensor
