// An FP16 product into FP32 in CUDA Tile C++. A block works on whole tiles, and the compiler
// chooses the threads, the copies and the stages.
#include <cuda_fp16.h>
#include <cuda_tile.h>

#include "shapes.hpp"

namespace {

namespace ct = cuda::tiles;
using namespace ct::literals;

/// A row-major matrix whose rows are aligned to 16 bytes, cut into tiles.
template <int tile_rows, int tile_cols, class T>
__tile__ auto tiles_of(T* data, int rows, int cols, int ld) {
  constexpr ct::integral_constant<16 / static_cast<int>(sizeof(T))> aligned;
  const ct::layout_strided_mapping layout{ct::extents{rows, cols},
                                          ct::extents{ct::assume_divisible(ld, aligned), 1_ic}};
  return ct::partition_view{ct::tensor_span{ct::assume_aligned(data, 16_ic), layout},
                            ct::shape<tile_rows, tile_cols>{}};
}

template <int tile_m, int tile_n, int tile_k, bool trans_b>
__tile__ void multiply(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                       int ldb, float beta, float* c, int ldc) {
  // Blocks go down the columns of a band, so that a wave reads about a square of A and B.
  constexpr int band_rows = 2048 / tile_m;
  const int block = static_cast<int>(ct::bid().x);
  const int band_tiles = band_rows * ct::ceildiv(n, tile_n);
  const int first_row = block / band_tiles * band_rows;
  const int rows = ct::min(band_rows, ct::ceildiv(m, tile_m) - first_row);
  const int row = first_row + block % band_tiles % rows, col = block % band_tiles / rows;

  const auto a_tiles = tiles_of<tile_m, tile_k>(a, m, k, lda);
  auto sums = ct::zeros<ct::tile<float, ct::shape<tile_m, tile_n>>>();
  for (const int step : ct::irange(0, ct::ceildiv(k, tile_k))) {
    const auto a_tile = a_tiles.load_masked(row, step);
    if constexpr (trans_b) {
      const auto b_tile = tiles_of<tile_n, tile_k>(b, n, k, ldb).load_masked(col, step);
      sums = ct::mma(a_tile, ct::transpose(b_tile), sums);
    } else {
      sums = ct::mma(a_tile, tiles_of<tile_k, tile_n>(b, k, n, ldb).load_masked(step, col), sums);
    }
  }

  const auto c_tiles = tiles_of<tile_m, tile_n>(c, m, n, ldc);
  sums = alpha * sums;
  if (beta != 0) sums = sums + beta * c_tiles.load_masked(row, col);
  c_tiles.store_masked(sums, row, col);
}

}  // namespace

// pack.cpp finds them by these names.
#define GEMM_KERNEL(layout, trans_b, tile_m, tile_n, tile_k, blocks)                         \
  extern "C" [[cutile::hint(0, occupancy = (blocks))]]                                       \
  __tile_global__ void tile_##layout##_##tile_m##x##tile_n##x##tile_k##_blocks##blocks(      \
      int m, int n, int k, float alpha, const __half* __restrict__ a, int lda,               \
      const __half* __restrict__ b, int ldb, float beta, float* __restrict__ c, int ldc) {   \
    multiply<tile_m, tile_n, tile_k, trans_b>(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc); \
  }
#define GEMM_KERNELS(...) GEMM_KERNEL(nn, false, __VA_ARGS__) GEMM_KERNEL(nt, true, __VA_ARGS__)
GEMM_TILE_SHAPES(GEMM_KERNELS)
