// The overlapped epilogue for 16-bit outputs. A warp rounds its 16 rows into half as many registers
// and starts on its next tile at once. Between that tile's steps it moves them, a chunk at a time,
// through shared memory to the output, and applies any activation on the way. The tile's old values
// of C then come the other way, into the same registers.
#pragma once

#include "hopper/activated_box.cuh"
#include "hopper/c_prefetch.cuh"
#include "hopper/stores.hpp"
#include "hopper/tile_bias.cuh"

namespace gemm::hopper {

/// Unless it `holds`, nothing is left for the next tile's steps.
template <class Tile, Stores stores, bool holds, class Out>
class StagedStore {
 public:
  /// `warp` counts the consumers alone. `map` is used if `to.by_tma`.
  __device__ StagedStore(const Destination<Out>& to, const Fusion<Out>& fusion,
                         const CUtensorMap& map, uint32_t buffers, int warp)
      : to_(to),
        fusion_(fusion),
        map_(map),
        warp_(warp),
        buffer_(buffers, warp, to.transposed),
        prefetch_(to, fusion.c, warp),
        bias_(to, fusion) {}

  /// Before the steps of `tile`. It will be given to take() if it is `whole`.
  __device__ __forceinline__ void begin(BoxOrigin tile, bool whole) {
    if constexpr (stores == Stores::plain) return;
    prefetch_.begin();
    if constexpr (fused) {
      old_moves_left_ = whole && reads_c() ? chunks + 1 : 0;
      if (bias_.exists()) bias_.load(tile.row + warp_ * warp_rows, tile.col);
    } else {
      prefetch_.advance(tile, 0);
    }
  }

  /// Does a little of what can be done while the tensor cores work on `tile`. Returns the number of
  /// steps left at which more is due.
  __device__ __forceinline__ int between_steps(BoxOrigin tile, int steps_left) {
    constexpr int gap = steps_per_read<Tile>;
    const int due = fused ? prefetch_.advance(tile, steps_left, holds ? chunks * gap : 0) : 0;
    if constexpr (!holds) return due;
    if (pending()) {
      if (has_turn(steps_left)) store_next();
      return fused || pending() ? steps_left - 1 : 0;
    }
    if constexpr (fused) {
      if (old_moves_left_ > 0 && steps_left <= (old_moves_left_ - 1) * gap) move_old_values(tile);
      return max(due, min(steps_left - 1, (old_moves_left_ - 1) * gap));
    }
    return 0;
  }

  /// After the steps of `tile`: does what they were too few for.
  __device__ __forceinline__ void catch_up(BoxOrigin tile) {
    if constexpr (!holds) return;
    store_rest();
#pragma unroll 1
    while (fused && old_moves_left_ > 0) move_old_values(tile);
  }

  /// Takes over the sums of this warp's rows of `tile`. No steps follow the `last` one.
  __device__ __forceinline__ void take(typename Tile::Sums& sums, BoxOrigin tile, bool last) {
    share_ = share_of(tile);
    next_col_ = 0;
    // TMA stops at C's edge, but not at that of a tile which ends inside the box.
    tma_cols_ = to_.transposed ? share_.cols - warp_ % 4 * warp_rows : to_.width & -chunk_cols;
    if (!by_tma()) tma_cols_ = 0;
    if (fused && bias_.exists()) {
      bias_.add_to(sums, to_.out.alpha);
    } else if (to_.out.alpha != 1) {
#pragma unroll
      for (float& sum : sums) sum *= to_.out.alpha;
    }
    if (reads_c()) add_old_values(sums);
#pragma unroll
    for (int i = 0; i < Tile::n / 4; ++i) held_[i] = round_pair<Out>(sums[2 * i], sums[2 * i + 1]);
    if (!activates()) store_first(last || !holds);
    if constexpr (!holds) {
      store_rest();
      drop();
    }
  }

  /// Shared memory must outlast the stores that read it.
  __device__ __forceinline__ void end() {
    if constexpr (holds) store_rest();
    wait_for_store_reads<0>();
  }

 private:
  using Buffer = StagingBuffer<Out>;
  static constexpr bool fused = stores == Stores::fused;
  static constexpr int chunks = Tile::n / chunk_cols;
  /// Of the first chunk that take() may leave.
  static constexpr int first_held_col = fused ? 0 : chunk_cols;

  /// What a warp stores of a tile: its first box in C, and the columns of sums that exist. Warps
  /// that share their boxes agree on those.
  struct Share {
    BoxOrigin first;
    int cols;
  };

  __device__ bool reads_c() const { return stores != Stores::plain && to_.out.beta != 0; }
  __device__ bool by_tma() const { return stores != Stores::general || to_.by_tma; }
  __device__ bool activates() const { return fused && fusion_.activates; }
  __device__ bool pending() const { return Tile::n > first_held_col && next_col_ < share_.cols; }

  /// An activation takes longer than a warpgroup's products of one step, so if there is time, two
  /// warpgroups take turns and one keeps the tensor cores busy.
  __device__ bool has_turn(int steps_left) const {
    return !activates() || Tile::consumers != 2 || (steps_left + warp_ / 4) % 2 == 0 ||
           steps_left * chunk_cols < 2 * (share_.cols - next_col_);
  }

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

  template <class T>
  __device__ BoxInC<T> box_of(const Strided<T>& matrix, const Share& share, int col) const {
    const BoxOrigin at = origin_of(share, col);
    const int left = share.cols - col;
    return {matrix.at(at.batch, at.row, at.col), matrix.ld,
            to_.transposed ? left - warp_ % 4 * warp_rows : to_.rows - at.row,
            to_.transposed ? to_.rows - at.col : left};
  }

  __device__ BoxInC<Out> output_box(int col) const {
    return box_of(Strided<Out>{to_.out.c, to_.out.ldc, to_.out.stride_c}, share_, col);
  }

  /// Calls `use` with the registers of the chunk at `col`, which is at least `first`.
  template <int first, class Use>
  __device__ __forceinline__ void with_chunk(int col, const Use& use) {
#pragma unroll
    for (int known = first; known < Tile::n; known += chunk_cols) {
      // With ==, the compiler would index by `col`, and so keep held_ in memory.
      if (col > known - chunk_cols && col <= known) use(held_ + known / 4);
    }
  }

  /// Shows the compiler that the registers are free.
  __device__ void drop() {
#pragma unroll
    for (uint32_t& pair : held_) pair = 0;
  }

  /// `at_once` says that no steps follow which could hide the stores.
  __device__ __forceinline__ void store_first(bool at_once) {
    if (at_once && round_up(tma_cols_, chunk_cols) >= share_.cols) {
      // Straight code, since a branch over the other ways to store waits for an instruction fetch.
#pragma unroll
      for (int col = 0; col < Tile::n; col += chunk_cols) {
        if (col >= share_.cols) continue;
        buffer_.claim_other();
        buffer_.write_chunk(held_ + col / 4);
        store_box<true>(col);
      }
      next_col_ = Tile::n;
    } else if (share_.cols > 0) {
      // With few steps to a tile the stores set the pace, so the first chunk does not wait for one.
      buffer_.claim_other();
      buffer_.write_chunk(held_);
      store_box<false>(0);
      next_col_ = chunk_cols;
    }
  }

  __device__ __forceinline__ void store_next() {
    buffer_.claim_other();
    with_chunk<first_held_col>(next_col_, [&](uint32_t* chunk) { buffer_.write_chunk(chunk); });
    if (activates()) {
      buffer_.sync();
      const BoxInC<Out> box = output_box(next_col_);
      store_activated(buffer_, to_.out, fusion_, origin_of(share_, next_col_), box.rows, box.cols);
    } else {
      store_box<false>(next_col_);
    }
    next_col_ += chunk_cols;
  }

  __device__ __forceinline__ void store_rest() {
#pragma unroll 1
    while (pending()) store_next();
  }

  /// Sends the buffer to the output.
  template <bool only_tma>
  __device__ __forceinline__ void store_box(int col) const {
    fence_async_proxy();
    buffer_.sync();
    if (only_tma || col < tma_cols_) {
      if (elect_one()) tma_store(map_, origin_of(share_, col), buffer_.address());
    } else if (by_tma()) {
      buffer_.store_vectors(output_box(col));
    } else {
      buffer_.template move_elements<true, 4>(output_box(col));
    }
    commit_stores();
    // Without it, ptxas takes the main loop for divergent and leaves the uniform registers unused.
    __syncwarp();
  }

  /// Starts to copy the chunk at `col` of an aligned C into a buffer, and waits for the chunk before.
  __device__ __forceinline__ Buffer copy_ahead(const Share& share, int col) {
    buffer_.claim_other();
    buffer_.copy_in(box_of(fusion_.c, share, col));
    commit_stores();
    wait_for_copies<1>();
    buffer_.sync();
    return buffer_.previous();
  }

  __device__ __forceinline__ void move_old_values(BoxOrigin tile) {
    const int col = Tile::n - --old_moves_left_ * chunk_cols;
    const Buffer arrived = copy_ahead(share_of(tile), col);
    with_chunk<0>(col - chunk_cols, [&](uint32_t* chunk) { arrived.read_chunk(chunk); });
    __syncwarp();
  }

  /// A C that is unaligned, or for which there were no registers, is read only now.
  __device__ __forceinline__ void add_old_values(typename Tile::Sums& sums) {
    if constexpr (!fused) wait_for_store_reads<0>();
    if constexpr (fused && !holds) copy_ahead(share_, 0);
#pragma unroll
    for (int col = 0; col < Tile::n; col += chunk_cols) {
      uint32_t* old = held_ + col / 4;
      if constexpr (!fused) {
        if (col >= share_.cols) break;
        buffer_.sync();
        buffer_.template move_elements<false, 8>(output_box(col));
        buffer_.sync();
        buffer_.read_chunk(old);
      } else if constexpr (!holds) {
        copy_ahead(share_, col + chunk_cols).read_chunk(old);
      }
#pragma unroll
      for (int i = 0; i < 2 * Buffer::pairs; ++i)
        sums[col / 2 + i] = fmaf(to_.out.beta, unpack<Out>(old[i / 2], i % 2), sums[col / 2 + i]);
    }
  }

  const Destination<Out>& to_;
  const Fusion<Out>& fusion_;
  const CUtensorMap& map_;
  int warp_;
  Buffer buffer_;
  CPrefetch<Tile, Out> prefetch_;
  TileBias<Out, Tile::n> bias_;
  Share share_{};
  int next_col_ = 0, tma_cols_ = 0;
  int old_moves_left_ = 0;
  uint32_t held_[Tile::n / 4] = {};
};

}  // namespace gemm::hopper
