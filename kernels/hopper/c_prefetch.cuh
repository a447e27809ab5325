// Brings a tile of C into L2, a part every few steps. All at once, the blocks would keep memory
// busy for microseconds, and their operands would have to wait.
#pragma once

#include "core/fusion.cuh"
#include "hopper/fragment_store.cuh"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {

template <class Tile, class Out>
class CPrefetch {
 public:
  /// `warp` counts the consumers alone.
  __device__ CPrefetch(const Destination<Out>& to, const Strided<const Out>& c, int warp)
      : to_(to), c_(c), warp_(warp) {}

  __device__ void begin() { parts_left_ = to_.out.beta != 0 ? parts : 0; }

  __device__ void ask_for_all(BoxOrigin tile) {
    begin();
    advance(tile, 0);
  }

  /// Asks for the parts that are due, and returns the number of steps left at which the next is.
  __device__ int advance(BoxOrigin tile, int steps_left) {
#pragma unroll 1
    for (; parts_left_ > 0; --parts_left_) {
      const int due = parts_left_ * steps_per_part;
      if (steps_left > due) return due;
      ask(tile, parts - parts_left_);
    }
    return 0;
  }

 private:
  static constexpr int line_elements = row_bytes / sizeof(Out);
  /// A part is 16 lines for each warp.
  static constexpr int parts = ceil_div(Tile::n, line_elements);
  static constexpr int steps_per_part = 3 * 256 / Tile::n;

  __device__ void ask(BoxOrigin tile, int part) const {
    constexpr int transposed_parts = ceil_div(Tile::m, line_elements);
    const int lane = fresh_lane_index();
    const int line = part * Tile::m + warp_ * warp_rows + lane / 2;
    const int down = to_.transposed ? line / transposed_parts : line / parts;
    const int along = (line - down * (to_.transposed ? transposed_parts : parts)) * line_elements +
                      lane % 2 * line_elements / 2;
    const int row = tile.row + (to_.transposed ? along : down);
    const int col = tile.col + (to_.transposed ? down : along);
    if (row < to_.rows && col < to_.cols) {
      const Out* first = c_.at(tile.batch, to_.transposed ? col : row, to_.transposed ? row : col);
      asm volatile("prefetch.global.L2 [%0];" ::"l"(first));
    }
    __syncwarp();
  }

  const Destination<Out>& to_;
  const Strided<const Out>& c_;
  int warp_;
  int parts_left_ = 0;
};

}  // namespace gemm::hopper
