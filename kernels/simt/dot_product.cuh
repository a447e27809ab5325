// One element of C, computed by one thread straight from global memory.
#pragma once

#include "device/epilogue.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {

template <class Tile>
__device__ __forceinline__ void compute_element(const Args<float>& args, Position mine) {
  const Block<Tile> block(args);
  if (mine.row >= block.a.rows || mine.col >= block.b.cols) return;
  const float* a = block.a.from(mine.row, 0).first;
  const float* b = block.b.from(0, mine.col).first;
  float sum = 0;
  for (int64_t k = 0; k < args.k; ++k) sum = fmaf(a[k], b[k * args.ldb], sum);
  store_element(args, block.row + mine.row, block.col + mine.col, sum);
}

}  // namespace gemm::simt
