// One thread for each element of C. A warp's threads take 32 different rows, so each of its loads
// of A touches 32 cache lines. Limited by those scattered loads.
#include "device/epilogue.cuh"
#include "simt/rung.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads) naive(Args<float> args) {
  const auto thread = static_cast<int>(threadIdx.x);
  const int row = thread % Tile::m, col = thread / Tile::m;
  const Block<Tile> block(args);
  if (row >= block.a.rows || col >= block.b.cols) return;

  const float* a = block.a.from(row, 0).first;
  const float* b = block.b.from(0, col).first;
  float sum = 0;
  for (int64_t k = 0; k < args.k; ++k) sum = fmaf(a[k], b[k * args.ldb], sum);
  store_element(args, block.row + row, block.col + col, sum);
}

using Tile = TileShape<32, 32, 1, 32 * 32>;
const Registration registration(rung(1, "naive", {config<Tile>(naive<Tile>)}));

}  // namespace
}  // namespace gemm::simt
