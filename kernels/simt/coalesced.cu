// A warp's threads take neighbouring columns, so it reads one value of A and one cache line of B.
// Limited by the two global loads behind every FMA.
#include "simt/dot_product.cuh"

namespace gemm::simt {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads) coalesced(Args<float> args) {
  const auto thread = static_cast<int>(threadIdx.x);
  compute_element<Tile>(args, {thread / Tile::n, thread % Tile::n});
}

using Tile = TileShape<32, 32, 1, 32 * 32>;
const Registration registration(rung(2, "coalesced", {config<Tile>(coalesced<Tile>)}));

}  // namespace
}  // namespace gemm::simt
