// How a block divides its work, as a plain value that host code can plan with.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gemm/problem.hpp"

namespace gemm::tensor {

/// Whether every row starts and ends at a multiple of 16 bytes.
inline bool holds_vectors(const Storage& storage) {
  return storage.rows_aligned(16) && storage.cols * size_of(storage.element) % 16 == 0;
}

/// The operands that a compiled tile takes. Code for `vectors` alone is less than half as long.
enum class Fit {
  vectors,  // holds_vectors() of A, B and C
  anything
};

struct TileShape {
  int m, n;
  int k_bytes;  // the depth of one step, in bytes of shared memory, so that types share shapes
  int warps_m, warps_n, warps_k;
  int stages;
  Fit fit;

  constexpr int threads() const { return 32 * warps_m * warps_n * warps_k; }
  /// How many blocks an SM's registers must hold, which leaves each thread what it needs unspilled.
  constexpr int register_blocks() const {
    const int sums = m * n * warps_k / threads();
    return 65536 / threads() / (sums <= 16 ? 64 : sums <= 32 ? 72 : 2 * sums);
  }
  constexpr int stage_bytes() const { return (m + n) * k_bytes; }
  /// Floats between rows of staged sums; the padding spreads a fragment over all banks.
  constexpr int sums_pitch() const { return n + 8; }
  constexpr int sums_bytes() const { return warps_k * m * sums_pitch() * 4; }
  /// A tile of sums from the blocks of a cluster, and the barrier that counts them.
  constexpr int inbox_bytes() const { return m * n * 4 + 16; }

  /// Shared memory for `steps` steps. The sums take the place of the operands at the end.
  constexpr int shared_bytes(int64_t steps) const {
    const int operands = (steps < stages ? static_cast<int>(steps) : stages) * stage_bytes();
    return operands > sums_bytes() ? operands : sums_bytes();
  }
};

/// A TileShape for device code.
template <int tile_m, int tile_n, int depth_bytes, int along_m, int along_n, int along_k, int ring,
          Fit operands = Fit::anything>
struct Tile {
  static constexpr TileShape shape{tile_m,  tile_n,  depth_bytes, along_m,
                                   along_n, along_k, ring,        operands};
  static constexpr Fit fit = operands;
  static constexpr int m = tile_m, n = tile_n, k_bytes = depth_bytes, stages = ring;
  static constexpr int warps_m = along_m, warps_n = along_n, warps_k = along_k;
  static constexpr int warp_m = m / warps_m, warp_n = n / warps_n;
  static constexpr int threads = shape.threads();
  static constexpr int register_blocks = shape.register_blocks();
  static constexpr int stage_bytes = shape.stage_bytes();
  static constexpr int sums_pitch = shape.sums_pitch();
  /// A slice is the 32 bytes of K that one mma instruction takes.
  static constexpr int warp_slices = k_bytes / 32 / warps_k;

  static_assert(m % (16 * warps_m) == 0 && n % (16 * warps_n) == 0,
                "a tile must split evenly into 16 x 16 fragments among its warps");
  static_assert(k_bytes % (32 * warps_k) == 0, "a step must split evenly into slices among warps");
  static_assert((m & (m - 1)) == 0 && (n & (n - 1)) == 0 && (k_bytes & (k_bytes - 1)) == 0,
                "the swizzle needs a tile whose sizes are powers of two");
};

}  // namespace gemm::tensor
