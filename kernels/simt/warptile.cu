// Each warp owns a square of the block's tile, so that its lanes share most of what they read, and
// a thread's tile grows to 8 x 16. Limited by the instructions and registers that copying takes.
#include "simt/main_loops.cuh"

namespace gemm::simt {
namespace {

constexpr int threads_per_sm = 256;

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, threads_per_sm / Tile::threads)
    warptile(Args<float> args) {
  static_assert(Tile::slices == 1, "each part of the tile must belong to one warp");
  double_buffered_product<Tile>(args);
}

template <class... Tiles>
Kernel warptile_kernel() {
  return rung(10, "warptile", {config<Tiles>(warptile<Tiles>)...});
}

const Registration registration(
    warptile_kernel<WarpTile<128, 256, 8, 64, 64, 8, 16>, WarpTile<128, 128, 8, 64, 64, 8, 16>,
                    WarpTile<64, 128, 16, 32, 64, 8, 8>>());

}  // namespace
}  // namespace gemm::simt
