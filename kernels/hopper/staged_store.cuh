// The overlapped epilogue for 16-bit outputs. A warp rounds its 16 rows into half as many registers
// and starts on its next tile at once. Between that tile's steps it moves them, a chunk at a time,
// through shared memory to C, by TMA, or in coalesced stores where TMA cannot address C.
#pragma once

#include "hopper/staging_buffer.cuh"

namespace gemm::hopper {

/// If `plain`, beta is 0 and TMA can address C.
template <class Out, int tile_n, bool plain>
class StagedStore {
 public:
  /// `warp` counts the consumers alone. `map` is used if `to.by_tma`.
  __device__ StagedStore(const Destination<Out>& to, const CUtensorMap& map, uint32_t buffers,
                         int warp)
      : to_(to), map_(map), warp_(warp), buffer_(buffers, warp, to.transposed) {}

  /// Brings the old values that hold() will want into L2.
  __device__ void prefetch(BoxOrigin tile) const {
    if (!reads_c()) return;
    const int lane = fresh_lane_index();
    const Share share = share_of(tile);
#pragma unroll
    for (int col = 0; col < tile_n; col += 2 * chunk_cols) {
      const BoxInC<Out> box = box_of(share, col + lane / warp_rows * chunk_cols);
      if (lane % warp_rows < box.rows && box.cols > 0)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(box.first + lane % warp_rows * box.pitch));
    }
  }

  /// Takes over the sums of this warp's rows of `tile`. Nothing may be left from the last call.
  /// `at_once` says that no steps follow which could hide the stores.
  __device__ __forceinline__ void hold(float (&sums)[tile_n / 2], BoxOrigin tile, bool at_once) {
    share_ = share_of(tile);
    next_col_ = 0;
    // TMA stops at C's edge, but not at that of a tile which ends inside the box.
    tma_cols_ = to_.transposed ? share_.cols - warp_ % 4 * warp_rows : to_.width & -chunk_cols;
    if (!by_tma()) tma_cols_ = 0;
    if (to_.out.alpha != 1) {
#pragma unroll
      for (float& sum : sums) sum *= to_.out.alpha;
    }
    if (reads_c()) add_old_values(sums);
#pragma unroll
    for (int i = 0; i < tile_n / 4; ++i) held_[i] = round_pair(sums[2 * i], sums[2 * i + 1]);
    if (at_once && round_up(tma_cols_, chunk_cols) >= share_.cols) {
      // Straight code, since a branch over the other ways to store waits for an instruction fetch.
#pragma unroll
      for (int col = 0; col < tile_n; col += chunk_cols) {
        if (col < share_.cols)
          store_chunk<true>(col, [&] { buffer_.write_chunk(held_ + col / 4); });
      }
      next_col_ = tile_n;
    } else if (share_.cols > 0) {
      // With few steps to a tile the stores set the pace, so the first chunk does not wait for one.
      store_chunk<false>(0, [&] { buffer_.write_chunk(held_); });
      next_col_ = chunk_cols;
    }
  }

  /// Does a little of what can be done between the steps of `tile`, and says whether more is left.
  __device__ __forceinline__ bool work_beside(BoxOrigin tile) {
    if (pending()) {
      store_next();
      return pending() || wants_old_values();
    }
    if (wants_old_values()) fetch_old_values(share_of(tile));
    return false;
  }

  __device__ __forceinline__ void store_rest() {
#pragma unroll 1
    while (pending()) store_next();
  }

  /// Shows the compiler that the registers are free until the next hold(), after store_rest().
  __device__ void drop() {
#pragma unroll
    for (uint32_t& pair : held_) pair = 0;
  }

  /// Shared memory must outlast the stores that read it.
  __device__ void finish() const { wait_for_store_reads<0>(); }

 private:
  using Buffer = StagingBuffer<Out>;

  /// What a warp stores of a tile: its first box in C, and the columns of sums that exist. Warps
  /// that share their boxes agree on those.
  struct Share {
    BoxOrigin first;
    int cols;
  };

  __device__ bool reads_c() const { return !plain && to_.out.beta != 0; }
  __device__ bool by_tma() const { return plain || to_.by_tma; }
  __device__ bool pending() const { return tile_n > chunk_cols && next_col_ < share_.cols; }

  __device__ Share share_of(BoxOrigin tile) const {
    const int in_group = warp_ % 4 * warp_rows;
    const int row = tile.row + warp_ * warp_rows - (to_.transposed ? in_group : 0);
    return {to_.transposed ? BoxOrigin{row, tile.col + in_group, tile.batch}
                           : BoxOrigin{tile.col, row, tile.batch},
            row < to_.rows ? min(to_.width, to_.cols - tile.col) : 0};
  }

  /// The box of the chunk that starts at column `col` of the sums.
  __device__ BoxOrigin origin_of(const Share& share, int col) const {
    return {share.first.col + (to_.transposed ? 0 : col),
            share.first.row + (to_.transposed ? col : 0), share.first.batch};
  }

  __device__ BoxInC<Out> box_of(const Share& share, int col) const {
    const BoxOrigin at = origin_of(share, col);
    const int left = share.cols - col;
    return {to_.out.of_batch(at.batch).c + at.row * to_.out.ldc + at.col, to_.out.ldc,
            to_.transposed ? left - warp_ % 4 * warp_rows : to_.rows - at.row,
            to_.transposed ? to_.rows - at.col : left};
  }

  static __device__ uint32_t round_pair(float low, float high) {
    uint32_t pair = 0;
    if constexpr (std::is_same_v<Out, __half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
  }

  __device__ __forceinline__ void store_next() {
    store_chunk<false>(next_col_, [&] {
#pragma unroll
      for (int col = chunk_cols; col < tile_n; col += chunk_cols) {
        // With ==, the compiler would index by next_col_, and so keep held_ in memory.
        if (next_col_ > col - chunk_cols && next_col_ <= col) buffer_.write_chunk(held_ + col / 4);
      }
    });
    next_col_ += chunk_cols;
  }

  template <bool only_tma, class Write>
  __device__ __forceinline__ void store_chunk(int col, const Write& write) {
    buffer_.claim_other();
    write();
    fence_async_proxy();
    buffer_.sync();
    store_box<only_tma>(col);
    commit_stores();
    // Without it, ptxas takes the main loop for divergent and leaves the uniform registers unused.
    __syncwarp();
  }

  template <bool only_tma>
  __device__ __forceinline__ void store_box(int col) const {
    if (only_tma || col < tma_cols_) {
      if (elect_one()) tma_store(map_, origin_of(share_, col), buffer_.address());
    } else if (by_tma()) {
      buffer_.store_vectors(box_of(share_, col));
    } else {
      buffer_.template move_elements<true, 4>(box_of(share_, col));
    }
  }

  __device__ bool wants_old_values() const { return reads_c() && by_tma() && !fetched_; }

  /// Starts to load an aligned C into the registers that will hold the outputs.
  __device__ __forceinline__ void fetch_old_values(const Share& share) {
#pragma unroll
    for (int col = 0; col < tile_n; col += chunk_cols)
      Buffer::fetch(box_of(share, col), held_ + col / 4);
    fetched_ = true;
  }

  __device__ __forceinline__ void add_old_values(float (&sums)[tile_n / 2]) {
    if (wants_old_values()) fetch_old_values(share_);
    fetched_ = false;
    wait_for_store_reads<0>();
#pragma unroll
    for (int col = 0; col < tile_n; col += chunk_cols) {
      if (col >= share_.cols) break;
      buffer_.sync();
      if (to_.by_tma) {
        buffer_.fill(held_ + col / 4);
      } else {
        buffer_.template move_elements<false, 8>(box_of(share_, col));
      }
      buffer_.sync();
      uint32_t* old = held_ + col / 4;
      buffer_.read_chunk(old);
#pragma unroll
      for (int i = 0; i < 2 * Buffer::pairs; ++i) {
        const Out value = reinterpret_cast<const Vector<Out, 2>&>(old[i / 2]).values[i % 2];
        sums[col / 2 + i] = fmaf(to_.out.beta, static_cast<float>(value), sums[col / 2 + i]);
      }
    }
  }

  const Destination<Out>& to_;
  const CUtensorMap& map_;
  int warp_;
  Buffer buffer_;
  Share share_{};
  int next_col_ = 0, tma_cols_ = 0;
  bool fetched_ = false;
  uint32_t held_[tile_n / 4] = {};
};

}  // namespace gemm::hopper
