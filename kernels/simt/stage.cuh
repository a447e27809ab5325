// Where a pipeline's tiles lie in shared memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "device/async_copy.cuh"
#include "simt/window.cuh"

namespace gemm::simt {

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

/// The same address, by way of a shuffle that the compiler cannot see through. It would otherwise
/// save a register by working the address out again from threadIdx in every turn of the main loop.
__device__ __forceinline__ uint32_t pinned(uint32_t address) {
  return __shfl_sync(~0U, address, static_cast<int>(threadIdx.x));
}

__device__ __forceinline__ float* shared_floats(uint32_t address) {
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

  __device__ Stage(float* stages, Position mine, int first_k = 0)
      : a{shared_floats(pinned(shared_address(stages + A::offset(first_k, mine.row))))},
        b{shared_floats(
            pinned(shared_address(stages + A::floats + B::offset(first_k, mine.col))))} {}

  __device__ Stage operator[](int index) const {
    Stage result = *this;
    result.a.first += index * floats;
    result.b.first += index * floats;
    return result;
  }
};

}  // namespace gemm::simt
