// The second cure for bank conflicts: an XOR moves the runs within each row of A's tile. It costs
// address arithmetic instead of shared memory. Limited by the wait for each tile.
#include "simt/single_buffered.cuh"

namespace gemm::simt {
namespace {

/// One transposing store covers 16 rows of A at two k that lie a run apart. Those two get opposite
/// halves of the 32 banks.
template <int extent>
struct SwizzledTile {
  static_assert(extent % 32 == 0, "a swizzled row must cover the 32 banks evenly");
  static constexpr int pitch = extent;
  float* first;

  __device__ float* at(int k, int index) const {
    return first + k * pitch + (index ^ ((k & run) != 0 ? 16 : 0));
  }
};

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, 2) swizzled(Args<float> args) {
  single_buffered_product<Tile, SwizzledTile<Tile::m>>(args);
}

using Tile = BlockTile<128, 128, 8, 8, 8>;
const Registration registration(rung(8, "swizzled", {config<Tile>(swizzled<Tile>)}));

}  // namespace
}  // namespace gemm::simt
