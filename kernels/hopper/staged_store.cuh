// The overlapped epilogue for 16-bit outputs. A warp rounds its 16 rows into half as many registers
// and starts on its next tile at once. Between that tile's steps it moves them, 64 columns at a
// time, through shared memory to C, by TMA, or in coalesced stores where TMA cannot address C.
#pragma once

#include "device/math.hpp"
#include "hopper/fragment_store.cuh"
#include "hopper/shared_layout.hpp"
#include "hopper/tma.cuh"

namespace gemm::hopper {

template <class Out, int tile_n>
class StagedStore {
 public:
  static constexpr int chunk_cols = 64;

  /// `map` is null unless C's rows start and end at multiples of 16 bytes. `buffers` are this
  /// warp's own.
  __device__ StagedStore(const Output<Out>& out, const CUtensorMap* map, uint32_t buffers)
      : out_(out), map_(map), buffers_(buffers) {}

  /// Brings the old values that hold() will want into L2.
  __device__ void prefetch(BoxOrigin at) const {
    if (out_.beta == 0) return;
    const int lane = fresh_lane_index();
    if (at.row + lane / 2 >= out_.m) return;
    const Out* row = element(at) + lane / 2 * out_.ldc;
    for (int col = lane % 2 * chunk_cols; col < tile_n && at.col + col < out_.n;
         col += 2 * chunk_cols) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(row + col));
    }
  }

  /// Takes over the sums whose first element goes to `at`. Nothing may be left from the last call.
  __device__ void hold(float (&sums)[tile_n / 2], BoxOrigin at) {
    at_ = at;
    next_ = 0;
    chunks_ = at.row < out_.m ? min(tile_n / chunk_cols,
                                    ceil_div(static_cast<int>(out_.n) - at.col, chunk_cols))
                              : 0;
    if (out_.alpha != 1) {
#pragma unroll
      for (float& sum : sums) sum *= out_.alpha;
    }
    if (out_.beta != 0) add_old_values(sums);
#pragma unroll
    for (int i = 0; i < tile_n / 4; ++i) held_[i] = round_pair(sums[2 * i], sums[2 * i + 1]);
    // The first chunk leaves now, which frees its registers for the main loop.
    store_one_of<0, 1>();
  }

  __device__ void store_next() { store_one_of<1, tile_n / chunk_cols>(); }

  __device__ void store_rest() {
#pragma unroll 1
    while (tile_n > chunk_cols && next_ < chunks_) store_next();
    // Shows the compiler that the registers are free until the next hold().
#pragma unroll
    for (uint32_t& pair : held_) pair = 0;
  }

  /// Shared memory must outlast the stores that read it.
  __device__ void finish() const { wait_for_store_reads<0>(); }

 private:
  static __device__ uint32_t round_pair(float low, float high) {
    uint32_t pair = 0;
    if constexpr (std::is_same_v<Out, __half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
  }

  /// Stores the next chunk, if there is one. It is among those from `first` to before `end`.
  template <int first, int end>
  __device__ void store_one_of() {
    if (first == end || next_ >= chunks_) return;
    claim_buffer();
#pragma unroll
    for (int chunk = first; chunk < end; ++chunk) {
      if (chunk == next_) stage(held_ + chunk * chunk_cols / 4);
    }
    const BoxOrigin at = chunk_origin(next_++);
    if (map_ != nullptr) {
      fence_async_proxy();
      __syncwarp();
      if (elect_one()) tma_store(*map_, at, buffer());
    } else {
      __syncwarp();
      move_chunk<true, 4>(at);
    }
  }

  __device__ BoxOrigin chunk_origin(int chunk) const {
    return {at_.col + chunk * chunk_cols, at_.row, at_.batch};
  }

  __device__ Out* element(BoxOrigin at) const {
    return out_.of_batch(at.batch).c + at.row * out_.ldc + at.col;
  }

  __device__ uint32_t buffer() const {
    return buffers_ + (second_buffer_ ? staging_buffer_bytes : 0);
  }

  __device__ Out& staged(int row, int col) const {
    return *static_cast<Out*>(__cvta_shared_to_generic(buffer() + swizzled(row, col * 2)));
  }

  /// Changes to the other buffer, once the store before last has read it.
  __device__ void claim_buffer() {
    second_buffer_ = !second_buffer_;
    wait_for_store_reads<1>();
    __syncwarp();
  }

  __device__ void stage(const uint32_t* pairs) const {
    const int lane = fresh_lane_index();
#pragma unroll
    for (int i = 0; i < chunk_cols / 16; ++i) {
      const uint32_t row = buffer() + swizzled(lane % 16, i * 32 + lane / 16 * 16);
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
                   "r"(pairs[4 * i]), "r"(pairs[4 * i + 1]), "r"(pairs[4 * i + 2]),
                   "r"(pairs[4 * i + 3])
                   : "memory");
    }
  }

  /// Visits a lane's share of a chunk, 16 bytes from each of four rows.
  template <class Act>
  __device__ void for_each_vector(BoxOrigin at, const Act& act) const {
    const int lane = fresh_lane_index();
    const int col = lane % 8 * 8;
    const int rows =
        at.col + col < static_cast<int>(out_.n) ? static_cast<int>(out_.m) - at.row : 0;
    Out* c = element(at) + lane / 8 * out_.ldc + col;
#pragma unroll
    for (int i = 0; i < warp_rows / 4; ++i, c += 4 * out_.ldc) {
      const int row = 4 * i + lane / 8;
      act(i, row < rows, *reinterpret_cast<uint4*>(c), reinterpret_cast<uint4&>(staged(row, col)));
    }
  }

  /// Moves a chunk of an unaligned C to or from the buffer, `group` rows at a time and two columns
  /// 32 apart to a lane. A group's reads all come before its writes, so that their latencies
  /// overlap.
  template <bool to_c, int group>
  __device__ void move_chunk(BoxOrigin at) const {
    const int lane = fresh_lane_index();
    const int rows = min(warp_rows, static_cast<int>(out_.m) - at.row);
    const int cols = static_cast<int>(out_.n) - at.col - lane;
    Out* c = element(at) + lane;
#pragma unroll 1
    for (int first = 0; first < rows; first += group, c += group * out_.ldc) {
      Out values[group][2] = {};
#pragma unroll
      for (int pass = 0; pass < 2; ++pass) {
#pragma unroll
        for (int i = 0; i < 2 * group; ++i) {
          const int row = i / 2;
          const int col = i % 2 * warp_threads;
          const bool in_c = (pass == 1) == to_c;
          if (in_c && (first + row >= rows || col >= cols)) continue;
          Out& place = in_c ? c[row * out_.ldc + col] : staged(first + row, col + lane);
          if (pass == 0) {
            values[row][i % 2] = place;
          } else {
            place = values[row][i % 2];
          }
        }
      }
    }
  }

  __device__ void add_old_values(float (&sums)[tile_n / 2]) {
    const int lane = fresh_lane_index();
    // Aligned old values are loaded two chunks ahead of their use.
    uint4 ahead[2][warp_rows / 4] = {};
    const auto load = [&](int chunk) {
      if (map_ == nullptr || chunk >= chunks_) return;
      for_each_vector(chunk_origin(chunk), [&](int i, bool inside, uint4& c, uint4& /*shared*/) {
        if (inside) ahead[chunk % 2][i] = __ldcg(&c);
      });
    };
    load(0);
    load(1);
    wait_for_store_reads<0>();
#pragma unroll
    for (int chunk = 0; chunk < tile_n / chunk_cols; ++chunk) {
      if (chunk >= chunks_) break;
      __syncwarp();
      if (map_ != nullptr) {
        for_each_vector(at_, [&](int i, bool /*inside*/, uint4& /*c*/, uint4& shared) {
          shared = ahead[chunk % 2][i];
        });
        if (chunk + 2 < tile_n / chunk_cols) load(chunk + 2);
      } else {
        move_chunk<false, 8>(chunk_origin(chunk));
      }
      __syncwarp();
#pragma unroll
      for (int i = 0; i < chunk_cols / 2; i += 2) {
        const auto old = reinterpret_cast<Vector<Out, 2>&>(
            staged(lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2));
        float* pair = sums + chunk * chunk_cols / 2 + i;
        pair[0] = fmaf(out_.beta, static_cast<float>(old.values[0]), pair[0]);
        pair[1] = fmaf(out_.beta, static_cast<float>(old.values[1]), pair[1]);
      }
    }
  }

  const Output<Out>& out_;

  const CUtensorMap* map_;
  uint32_t buffers_;
  bool second_buffer_ = false;
  BoxOrigin at_{};
  int next_ = 0, chunks_ = 0;
  uint32_t held_[tile_n / 4] = {};
};

}  // namespace gemm::hopper
