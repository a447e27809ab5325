// Copies an operand's tiles with cp.async, so that they arrive as one row for each k whatever the
// operand's layout and alignment. One main loop then serves all four transposes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "device/async_copy.cuh"
#include "simt/operand.cuh"

namespace gemm::simt {

/// Walks along k. `Layout` gives the tile's `extent` in indices, its `depth` in k and its
/// `offset`s.
template <class Layout, int threads>
class AsyncLoader {
 public:
  __device__ __forceinline__ AsyncLoader(const Operand& operand, int64_t first_index,
                                         int64_t first_k, unsigned thread)
      : ld_(operand.ld), access_(operand.access) {
    with_pattern([&](auto pattern) {
      using P = decltype(pattern);
      const int row = thread / P::lanes, col = thread % P::lanes * P::width;
      const int index = P::transposing ? row : col;
      k_ = P::transposing ? col : row;
      indices_left_ = at_most(operand.size - first_index, extent) - index;
      offset_ = Layout::offset(k_, index) * sizeof(float);
      next_ = operand.first + (P::transposing ? (first_index + row) * ld_ + first_k + col
                                              : (first_k + row) * ld_ + first_index + col);
    });
  }

  /// Starts to copy the next tile, of which `k_left` steps exist; zeros stand for the rest.
  /// Without `checked`, the whole tile must exist.
  template <bool checked = true>
  __device__ __forceinline__ void copy_next(uint32_t tile, int k_left) {
    with_pattern([&](auto pattern) { copy<decltype(pattern), checked>(tile, k_left - k_); });
  }

 private:
  static constexpr int extent = Layout::extent, depth = Layout::depth;

  /// `lanes` threads lie side by side along a row in memory, each moving `width` floats.
  template <bool Transposing, int Width, int Lanes>
  struct Pattern {
    static constexpr bool transposing = Transposing;
    static constexpr int width = Width, lanes = Lanes;
    static constexpr int rows = transposing ? extent : depth, cols = transposing ? depth : extent;
    static constexpr int pass_rows = threads / lanes, pass_cols = lanes * width;
    static_assert(threads % lanes == 0 && rows % pass_rows == 0 && cols % pass_cols == 0,
                  "a tile must split evenly among the threads that copy it");
  };
  // Few lanes to a row put a thread's copies at constant offsets from few pointers, so each
  // pattern takes no more than a 32-byte sector or a 128-byte line needs.
  using Transposing = Pattern<true, 1, 8>;
  using Elements = Pattern<false, 1, std::min(extent, std::max(threads / depth, 32))>;
  using Runs = Pattern<false, run, std::min(extent / run, std::max(threads / depth, 8))>;

  template <class Action>
  __device__ __forceinline__ void with_pattern(Action action) const {
    if (access_ == Access::transposing) {
      action(Transposing{});
    } else if (access_ == Access::runs) {
      action(Runs{});
    } else {
      action(Elements{});
    }
  }

  template <class P, bool checked>
  __device__ __forceinline__ void copy(uint32_t tile, int k_left) {
    const float* line = next_;
#pragma unroll
    for (int row = 0; row < P::rows; row += P::pass_rows, line += P::pass_rows * ld_) {
#pragma unroll
      for (int col = 0; col < P::cols; col += P::pass_cols) {
        const int k = P::transposing ? col : row, index = P::transposing ? row : col;
        copy_async<P::width * sizeof(float)>(
            tile + offset_ + Layout::offset(k, index) * sizeof(float), line + col,
            !checked || (k < k_left && index < indices_left_));
      }
    }
    next_ = P::transposing ? next_ + depth : line;
  }

  const float* next_;
  int64_t ld_;
  Access access_;
  int k_, indices_left_;
  uint32_t offset_;
};

/// A tile as padded panels of at most 128 indices, which keeps a panel within the largest TMA box.
template <int Extent, int Depth>
struct PanelLayout {
  static constexpr int extent = Extent, depth = Depth;
  static constexpr int panel = std::min(extent, 128), panels = extent / panel;
  using Panel = PaddedTile<panel>;
  static constexpr int floats = panels * depth * Panel::pitch;
  static_assert(extent % panel == 0, "a tile wider than 128 must be whole panels of 128");

  __device__ static constexpr int offset(int k, int index) {
    return (index / panel * depth + k) * Panel::pitch + index % panel;
  }
};

/// The same pointer, by way of a shuffle that the compiler cannot see through. It would otherwise
/// save a register by working the pointer out again from threadIdx in every turn of the main loop.
__device__ __forceinline__ float* pinned(float* shared) {
  const uint32_t address = __shfl_sync(~0U, shared_address(shared), threadIdx.x);
  return static_cast<float*>(__cvta_shared_to_generic(address));
}

/// One stage of a pipeline: a tile of A, then a tile of B.
template <class Tile>
struct Stage {
  using A = PanelLayout<Tile::m, Tile::k>;
  using B = PanelLayout<Tile::n, Tile::k>;
  static constexpr int floats = A::floats + B::floats;
  static constexpr int bytes = floats * sizeof(float), b_bytes_in = A::floats * sizeof(float);
  static_assert(A::panel % Tile::warp_m == 0 && B::panel % Tile::warp_n == 0,
                "a warp's tile must lie within one panel");

  /// Where a thread's first values of A and of B lie in the first stage.
  typename A::Panel a;
  typename B::Panel b;

  __device__ Stage(float* stages, unsigned thread) {
    const Position mine = Tile::position(thread);
    const int k = Tile::slice(thread) * Tile::slice_k;
    a = {pinned(stages + A::offset(k, mine.row))};
    b = {pinned(stages + A::floats + B::offset(k, mine.col))};
  }

  __device__ Stage operator[](int index) const {
    Stage result = *this;
    result.a.first += index * floats;
    result.b.first += index * floats;
    return result;
  }
};

}  // namespace gemm::simt
