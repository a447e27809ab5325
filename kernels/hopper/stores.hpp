// The kernels that each tile of wgmma_persistent is compiled as, and what they overlap.
#pragma once

#include "device/math.hpp"

namespace gemm::hopper {

/// FP32 outputs have no `plain`, and their `fused` only reads C faster.
enum class Stores {
  /// Whole tiles to an aligned C, with a beta of 0, or one of 1 that is left to L2. In half the
  /// code, its instructions arrive sooner, which is worth a few tenths of a microsecond.
  plain,
  /// Also parts of K, and a C of any alignment.
  general,
  /// Whole tiles and parts of K, with any beta and epilogue, where C and D are aligned.
  fused,
  /// Whole tiles with any epilogue, in the ping-pong schedule. C is as for `plain`.
  pingpong,
};

/// These are also the kernels that can read C.
GEMM_HOST_DEVICE constexpr bool may_split(Stores stores) {
  return stores == Stores::general || stores == Stores::fused;
}

/// A warpgroup has the registers for all the sums of such a tile. With groups, the smaller one
/// never gains.
GEMM_HOST_DEVICE constexpr bool may_pingpong(int tile_m, int tile_n, bool grouped) {
  return tile_m == 128 && (tile_n == 192 || (tile_n == 128 && !grouped));
}

/// Whether a tile's outputs wait in registers, and leave between the next one's steps. The largest
/// tile has too few registers beside the other ways to store, and the narrowest has only one chunk.
GEMM_HOST_DEVICE constexpr bool may_hold(int tile_m, int tile_n, Stores stores) {
  if (tile_m * tile_n > 128 * 256) return stores == Stores::plain;
  return tile_n > 64;
}

/// Whether the producers give most of their registers to the consumers.
GEMM_HOST_DEVICE constexpr bool trades_registers(int tile_m, int tile_n) {
  return tile_m >= 128 && tile_n >= 128;
}

/// A Stagger takes two warpgroups, each wide enough to keep the tensor cores busy alone.
GEMM_HOST_DEVICE constexpr bool may_stagger(int tile_m, int tile_n) {
  return tile_m == 128 && tile_n > 128;
}

}  // namespace gemm::hopper
