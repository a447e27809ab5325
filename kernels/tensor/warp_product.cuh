// One warp's rectangle of sums, fed with fragments from swizzled shared memory.
#pragma once

#include <cstdint>

#include "device/matrices.cuh"
#include "tensor/block.cuh"
#include "tensor/mma.cuh"

namespace gemm::tensor {

/// Reads a warp's fragments of one operand. A fragment's four words are its quarters: A's come
/// with the halves of its width alternating, and B's with the halves of its depth alternating.
template <class Layout, bool is_a>
class FragmentReader {
 public:
  /// The warp's share starts at row `first` of A, or column of B, and at slice `first_slice`.
  __device__ __forceinline__ FragmentReader(uint32_t first, uint32_t first_slice) {
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t quarter = lane / 8;
    if constexpr (Layout::k_major) {
      lane_offset_ = Layout::offset(first + 8 * width_half(quarter) + lane % 8,
                                    2 * first_slice + depth_half(quarter));
    } else if constexpr (Layout::read_by_words) {
      lane_offset_ =
          Layout::offset(8 * first_slice + lane % 4, first / 4 + lane / 16) + lane / 4 % 4 * 4;
    } else {
      lane_offset_ = Layout::offset(16 * first_slice + 8 * depth_half(quarter) + lane % 8,
                                    first / 8 + width_half(quarter));
    }
  }

  __device__ __forceinline__ Fragment read(uint32_t tile, int index, int slice) const {
    Fragment fragment;
    if constexpr (Layout::k_major) {
      load_matrices<false>(fragment.words, tile + moved(16 * index, 2 * slice));
    } else if constexpr (Layout::read_by_words) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        fragment.words[i] =
            load_word(tile + moved(8 * slice + 4 * depth_half(i), 4 * index + 2 * width_half(i)));
      }
    } else {
      load_matrices<true>(fragment.words, tile + moved(16 * slice, 2 * index));
    }
    if constexpr (Layout::element_bytes == 4) round_to_tf32(fragment);
    return fragment;
  }

 private:
  static __device__ uint32_t width_half(uint32_t quarter) {
    return is_a ? quarter % 2 : quarter / 2;
  }
  static __device__ uint32_t depth_half(uint32_t quarter) {
    return is_a ? quarter / 2 : quarter % 2;
  }

  /// `rows` is a whole period of the swizzle, and `chunks` shares no bit with the lane's own
  /// chunk, so adding it commutes with the swizzle's exclusive or.
  __device__ uint32_t moved(uint32_t rows, uint32_t chunks) const {
    return (lane_offset_ ^ (chunks * 16)) + rows * Layout::pitch;
  }

  uint32_t lane_offset_;
};

template <Types types, class Tile, class Loader>
class WarpProduct {
 public:
  __device__ __forceinline__ WarpProduct()
      : a_(Place::row(), Place::k_part() * Tile::warp_slices),
        b_(Place::col(), Place::k_part() * Tile::warp_slices) {}

  /// Adds this warp's slices of the step that lies at address `stage`.
  __device__ __forceinline__ void add_step(uint32_t stage) {
#pragma unroll
    for (int slice = 0; slice < Tile::warp_slices; ++slice) {
      Fragment a[rows];
      Fragment b[cols / 2];
#pragma unroll
      for (int i = 0; i < rows; ++i) a[i] = a_.read(stage, i, slice);
#pragma unroll
      for (int j = 0; j < cols / 2; ++j) b[j] = b_.read(stage + Loader::A::bytes, j, slice);
#pragma unroll
      for (int j = 0; j < cols; ++j) {
#pragma unroll
        for (int i = 0; i < rows; ++i) sums_[i][j].add_product(a[i], b[j / 2].words + j % 2 * 2);
      }
    }
  }

  /// Replaces the operands in shared memory with one plane of sums for each part of K.
  __device__ __forceinline__ const float* stage_sums() const {
    return stage<float>([](float2 pair) { return pair; });
  }

  /// The same with finished elements, scaled and rounded, which halves the traffic for 16 bits.
  template <class Out>
  __device__ __forceinline__ const Out* stage_results(float alpha) const {
    static_assert(Tile::warps_k == 1, "only whole sums may be rounded");
    return stage<Out>([=](float2 pair) {
      return Vector<Out, 2>{{static_cast<Out>(alpha * pair.x), static_cast<Out>(alpha * pair.y)}};
    });
  }

 private:
  using Place = WarpPlace<Tile>;
  static constexpr int rows = Tile::warp_m / 16;
  static constexpr int cols = Tile::warp_n / 8;

  template <class T, class Convert>
  __device__ __forceinline__ const T* stage(Convert convert) const {
    using Pair = decltype(convert(float2{}));
    T* planes = reinterpret_cast<T*>(block_memory());
    const uint32_t lane = threadIdx.x % 32;
    T* first = planes + (Place::k_part() * Tile::m + Place::row() + lane / 4) * Tile::sums_pitch +
               Place::col() + lane % 4 * 2;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * rows; ++i) {
#pragma unroll
      for (int j = 0; j < cols; ++j) {
        *reinterpret_cast<Pair*>(first + 8 * (i * Tile::sums_pitch + j)) =
            convert(sums_[i / 2][j].pair(i % 2));
      }
    }
    __syncthreads();
    return planes;
  }

  FragmentReader<typename Loader::A, true> a_;
  FragmentReader<typename Loader::B, false> b_;
  Accumulator<types> sums_[rows][cols];
};

}  // namespace gemm::tensor
