// Moves one operand from global to shared memory, a step of K at a time, with zeros past its edges.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/async_copy.cuh"
#include "device/elements.cuh"
#include "tensor/tile_shape.hpp"

namespace gemm::tensor {

enum class Copy { through_registers, async, async_cached };

/// What the host knows about how an operand may best be read.
struct Access {
  bool aligned;  // every row starts at a multiple of 16 bytes
  bool cached;   // worth passing through L1; heeded by tiles of Fit::vectors
};

__device__ __forceinline__ void store_chunk(uint32_t target, const uint4& chunk) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(target), "r"(chunk.x), "r"(chunk.y),
               "r"(chunk.z), "r"(chunk.w)
               : "memory");
}

/// The bits of an element as shared memory holds it.
template <class In>
__device__ __forceinline__ uint32_t stored_bits(const In* element) {
  if constexpr (std::is_same_v<In, E4m3>) {
    // In FP16's fields the exponent is biased by 8 too many, also for subnormals.
    const uint32_t sign = element->bits & 0x80;
    const uint32_t magnitude = element->bits & 0x7f;
    const __half scaled =
        __ushort_as_half(sign << 8 | (magnitude == 0x7f ? 0x7fff : magnitude << 7));
    return __half_as_ushort(__hmul(scaled, __float2half(256)));
  } else {
    return *reinterpret_cast<const uint16_t*>(element);
  }
}

/// A chunk of the first `count` of eight elements, and zeros.
template <class In>
__device__ __forceinline__ uint4 gather_chunk(const In* source, int count) {
  uint32_t bits[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) bits[i] = i < count ? stored_bits(source + i) : 0;
  return {bits[0] | bits[1] << 16, bits[2] | bits[3] << 16, bits[4] | bits[5] << 16,
          bits[6] | bits[7] << 16};
}

/// Each thread keeps to one column of chunks, and a pass of the whole block covers a few rows.
template <class In, class Layout, class Tile, class Index>
class TileLoader {
 public:
  /// The block's share starts at row `first` of A, or column of B, and `width` of them exist.
  __device__ __forceinline__ TileLoader(const In* matrix, Index ld, Access access, Index first,
                                        int width, Index first_k)
      : ld_(ld),
        width_(width),
        aligned_(access.aligned && sizeof(In) == Layout::element_bytes),
        cached_(access.cached) {
    const Index first_row = Layout::k_major ? first : first_k;
    const Index first_col = Layout::k_major ? first_k : first;
    source_ = matrix + (int64_t{first_row + row()} * ld + (first_col + col()));
  }

  /// Copies the next step, of which `depth` elements exist, to the tile at address `tile`.
  template <Copy copy>
  __device__ __forceinline__ void load_step(uint32_t tile, int depth) {
    if (pass_rows > Layout::rows && row() >= Layout::rows) return;
    const int rows = (Layout::k_major ? width_ : depth) - row();
    const int cols = (Layout::k_major ? depth : width_) - col();
    const bool whole_or_absent = cols <= 0 || cols >= Layout::chunk_elements;
    if (copy == Copy::async && Tile::fit == Fit::vectors && cached_) {
      copy_chunks<Copy::async_cached>(tile, cols > 0 ? rows : 0);
    } else if (Tile::fit == Fit::vectors || (aligned_ && whole_or_absent)) {
      copy_chunks<copy>(tile, cols > 0 ? rows : 0);
    } else {
      copy_elements(tile, rows, cols);
    }
    source_ += Layout::k_major ? Layout::k : int64_t{Layout::k} * ld_;
  }

 private:
  static constexpr int pass_rows = Tile::threads / Layout::row_chunks;
  static constexpr int passes = pass_rows > Layout::rows ? 1 : Layout::rows / pass_rows;
  static_assert(Tile::threads % Layout::row_chunks == 0,
                "a pass must cover whole rows of the tile");

  static __device__ int row() { return threadIdx.x / Layout::row_chunks; }
  static __device__ int chunk() { return threadIdx.x % Layout::row_chunks; }
  static __device__ int col() { return chunk() * Layout::chunk_elements; }

  static __device__ uint32_t offset(int pass) {
    // Every layout repeats after eight rows, which leaves most passes a constant apart.
    const int rows = pass * pass_rows;
    return Layout::offset(row() + rows % 8, chunk()) + rows / 8 * 8 * Layout::pitch;
  }

  template <Copy copy>
  __device__ __forceinline__ void copy_chunks(uint32_t tile, int rows) const {
    [[maybe_unused]] uint4 chunks[passes];
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const In* source = source_ + int64_t{pass * pass_rows} * ld_;
      const bool exists = pass * pass_rows < rows;
      if constexpr (copy == Copy::async) {
        copy_async<16>(tile + offset(pass), source, exists);
      } else if constexpr (copy == Copy::async_cached) {
        copy_async<16, true>(tile + offset(pass), source, exists);
      } else {
        chunks[pass] = exists ? *reinterpret_cast<const uint4*>(source) : uint4{};
      }
    }
    if constexpr (copy == Copy::through_registers) {
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) store_chunk(tile + offset(pass), chunks[pass]);
    }
  }

  /// For any alignment, and for a chunk that an edge cuts. Taking two passes at a time halves the
  /// waits for memory, and taking no more keeps the code short.
  __device__ __forceinline__ void copy_elements(uint32_t tile, int rows, int cols) const {
    constexpr int together = passes > 1 && sizeof(In) < 4 ? 2 : 1;
    const In* source = source_;
#pragma unroll 1
    for (int first = 0; first < passes * pass_rows; first += together * pass_rows) {
      const auto target = [&](int i) {
        return tile + Layout::offset(row() + first + i * pass_rows, chunk());
      };
      [[maybe_unused]] uint4 chunks[together];
#pragma unroll
      for (int i = 0; i < together; ++i, source += int64_t{pass_rows} * ld_) {
        const int count = first + i * pass_rows < rows ? cols : 0;
        if constexpr (sizeof(In) == 4) {
#pragma unroll
          for (int j = 0; j < 4; ++j) copy_async<4>(target(i) + 4 * j, source + j, j < count);
        } else {
          chunks[i] = gather_chunk(source, count);
        }
      }
      if constexpr (sizeof(In) < 4) {
#pragma unroll
        for (int i = 0; i < together; ++i) store_chunk(target(i), chunks[i]);
      }
    }
  }

  const In* source_;
  Index ld_;
  int width_;
  bool aligned_, cached_;
};

}  // namespace gemm::tensor
