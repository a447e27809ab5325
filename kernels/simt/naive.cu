// One thread for each element of C. A warp's threads take 32 different rows, so each of its loads
// of A touches 32 cache lines. Limited by those scattered loads.
#include "simt/dot_product.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads) naive(Args<float> args) {
  const auto thread = static_cast<int>(threadIdx.x);
  compute_element<Tile>(args, {thread % Tile::m, thread / Tile::m});
}

using Tile = TileShape<32, 32, 1, 32 * 32>;
const Registration registration(rung(1, "naive", {config<Tile>(naive<Tile>)}));

}  // namespace
}  // namespace gemm::simt
