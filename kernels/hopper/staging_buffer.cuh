// A warp's two buffers between its 16-bit outputs and C. Each holds a box of 16 rows of 64
// elements.
//
// A chunk is 64 columns of a warp's sums. It fills the warp's own box; but if the sums are of C's
// transpose, it is a stripe through the boxes of the whole warpgroup, which then moves in step.
#pragma once

#include <type_traits>

#include "device/elements.cuh"
#include "device/matrices.cuh"
#include "hopper/fragment_store.cuh"
#include "hopper/shared_layout.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

inline constexpr int chunk_cols = 64;

/// A box in C, and how much of it exists. Either count may be negative, or larger than the box.
template <class Out>
struct BoxInC {
  Out* first;
  int64_t pitch;
  int rows, cols;
};

/// Has L2 add eight elements to those at `c`.
template <class Out>
__device__ __forceinline__ void add_vector(Out* c, uint4 v) {
  if constexpr (std::is_same_v<Out, __half>) {
    asm volatile("red.global.add.noftz.v4.f16x2 [%0], {%1, %2, %3, %4};" ::"l"(c), "r"(v.x),
                 "r"(v.y), "r"(v.z), "r"(v.w)
                 : "memory");
  } else {
    asm volatile("red.global.add.noftz.v4.bf16x2 [%0], {%1, %2, %3, %4};" ::"l"(c), "r"(v.x),
                 "r"(v.y), "r"(v.z), "r"(v.w)
                 : "memory");
  }
}

template <class Out>
class StagingBuffer {
 public:
  /// `first` is the start of all the buffers, and `warp` counts the consumers alone.
  __device__ StagingBuffer(uint32_t first, int warp, bool transposed)
      : first_(first + warp * staging_bytes_per_warp),
        barrier_(first_warpgroup_barrier + warp / 4),
        transposed_(transposed) {
    const int lane = lane_index();
    lane_row_ = first_ + (transposed ? swizzled(lane / 16 * 8 + lane % 8,
                                                warp % 4 * 32 + lane / 8 % 2 * 16) -
                                           warp % 4 * staging_bytes_per_warp
                                     : swizzled(lane % 16, lane / 16 * 16));
  }

  __device__ uint32_t address() const { return first_ + offset_; }

  /// Buffer 0 or 1, whichever is in use.
  __device__ StagingBuffer numbered(int number) const {
    StagingBuffer buffer = *this;
    buffer.offset_ = number * staging_buffer_bytes;
    return buffer;
  }

  /// The box of the chunk at column `col` of the sums, from that of the first.
  __device__ BoxOrigin box_of(BoxOrigin first, int col) const {
    return {first.col + (transposed_ ? 0 : col), first.row + (transposed_ ? col : 0), first.batch};
  }

  /// Waits for all threads that use this warp's box.
  __device__ void sync() const {
    __syncwarp();
    if (transposed_) wait_at<warpgroup_threads>(barrier_);
  }

  /// Changes to the other buffer, once the store before last has read it. Each use of a buffer
  /// must end in commit_stores().
  __device__ void claim_other() {
    offset_ ^= staging_buffer_bytes;
    wait_for_store_reads<1>();
    sync();
  }

  __device__ void write_chunk(const uint32_t* from) const {
    for_each_quad([&](auto transposed, int i, uint32_t row) {
      store_matrices<decltype(transposed)::value>(row, from + i);
    });
  }

  __device__ void read_chunk(uint32_t* to) const {
    for_each_quad([&](auto transposed, int i, uint32_t row) {
      load_matrices<decltype(transposed)::value>(to + i, row);
    });
  }

  /// With `add`, L2 adds them to what is there.
  __device__ void store_vectors(const BoxInC<Out>& box, bool add) const {
    const int lane = fresh_lane_index();
    const int col = lane % 8 * 8;
    const int rows = col < box.cols ? box.rows - lane / 8 : 0;
    Out* c = box.first + lane / 8 * box.pitch + col;
#pragma unroll
    for (int row = 0; row < warp_rows; row += 4, c += 4 * box.pitch) {
      if (row >= rows) continue;
      const uint4 vector = reinterpret_cast<uint4&>(element(row + lane / 8, col));
      if (add) {
        add_vector(c, vector);
      } else {
        *reinterpret_cast<uint4*>(c) = vector;
      }
    }
  }

  /// Moves an unaligned box to or from C, `group` rows at a time and two columns 32 apart to a
  /// lane. A group's reads all come before its writes, so that their latencies overlap.
  template <bool to_c, int group>
  __device__ void move_elements(const BoxInC<Out>& box) const {
    const int lane = fresh_lane_index();
    const int rows = min(warp_rows, box.rows);
    Out* c = box.first + lane;
#pragma unroll 1
    for (int first = 0; first < rows; first += group, c += group * box.pitch) {
      Out values[group][2] = {};
#pragma unroll
      for (int pass = 0; pass < 2; ++pass) {
#pragma unroll
        for (int i = 0; i < 2 * group; ++i) {
          const int row = i / 2;
          const int col = i % 2 * warp_threads;
          const bool in_c = (pass == 1) == to_c;
          if (in_c && (first + row >= rows || col + lane >= box.cols)) continue;
          Out& place = in_c ? c[row * box.pitch + col] : element(first + row, col + lane);
          if (pass == 0) {
            values[row][i % 2] = place;
          } else {
            place = values[row][i % 2];
          }
        }
      }
      __syncwarp();
    }
  }

 private:
  __device__ Out& element(int row, int col) const {
    return *static_cast<Out*>(__cvta_shared_to_generic(address() + swizzled(row, col * 2)));
  }

  /// For every 16 columns of a chunk: the first of their four registers, and the address that this
  /// lane gives to stmatrix or ldmatrix.
  template <class Act>
  __device__ void for_each_quad(const Act& act) const {
    const uint32_t first = lane_row_ + offset_;
    if (transposed_) {
#pragma unroll
      for (int i = 0; i < 4; ++i) act(std::true_type{}, 4 * i, first + i * staging_bytes_per_warp);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) act(std::false_type{}, 4 * i, first ^ i * 32);
    }
  }

  uint32_t first_, lane_row_;
  int barrier_;
  bool transposed_;
  uint32_t offset_ = 0;  // of the buffer in use
};

}  // namespace gemm::hopper
