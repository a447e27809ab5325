// The overlapped epilogue for 16-bit outputs. A warp finishes its 16 rows into half as many
// registers, and starts on its next tile at once. Between that tile's steps it moves them, a chunk
// at a time, through shared memory to the output: by TMA, or in coalesced stores where TMA cannot
// address it. The tile's old values of C then come the other way.
#pragma once

#include "hopper/activated_pairs.cuh"
#include "hopper/c_prefetch.cuh"
#include "hopper/old_values.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/stores.hpp"
#include "hopper/tile_bias.cuh"

namespace gemm::hopper {

/// Unless it `holds`, nothing is left for the next tile's steps. `Tile` may be a part of the
/// block's.
template <class Tile, Stores stores, bool holds, bool grouped, class Out>
class StagedStore {
 public:
  /// `warp` counts the consumers alone, and `barrier` is its own.
  __device__ StagedStore(const PersistentParams<Out>& p, uint32_t buffers, Barrier barrier,
                         int warp)
      : to_(p.to),
        fusion_(p.fusion),
        map_(p.out_map),
        warp_(warp),
        buffer_(buffers, warp, to_.transposed),
        old_values_(p.c_map, buffer_, barrier),
        bias_(to_, fusion_) {
    if (fused && reads_c()) old_values_.init();
  }

  /// Before the `steps` steps of `tile`. It will be given to take() if it is `whole`.
  __device__ __forceinline__ void begin(BoxOrigin tile, int steps, bool whole) {
    if constexpr (fused) {
      if (reads_c() && whole) old_values_.begin(share_of(tile).first, steps, share_.cols == 0);
      // Between the tiles, every instruction keeps the tensor cores waiting.
      unhurried_ = holds && steps > 2 * Tile::n / chunk_cols;
      if (!unhurried_) load_bias(tile);
      bias_due_ = unhurried_;
    } else if (reads_c()) {
      CPrefetch<Tile, Out>(to_, fusion_.c, warp_).ask_for_all(tile);
    }
  }

  /// Does a little of what can be done while the tensor cores work on `tile`. Returns the number of
  /// steps left at which more is due.
  __device__ __forceinline__ int between_steps(BoxOrigin tile, int steps_left) {
    if (fused && bias_due_) load_bias(tile);
    bias_due_ = false;
    if (holds && pending()) {
      store_next();
      if (pending()) return steps_left - 1;
    } else if (fused && steps_left < old_values_.due()) {
      old_values_.advance(share_of(tile).first, held_);
    }
    return fused ? min(steps_left, old_values_.due()) - 1 : 0;
  }

  /// After the steps of `tile`: does what they were too few for.
  __device__ __forceinline__ void catch_up(BoxOrigin tile) {
    if constexpr (holds) store_rest();
#pragma unroll 1
    while (fused && old_values_.due() > 0) old_values_.advance(share_of(tile).first, held_);
  }

  /// Before take(), if it is `grouped`. Rows from there on are another group's.
  __device__ void end_rows_at(int row) { group_end_ = row; }

  /// Takes over the sums of this warp's rows of `tile`. No steps follow the `last` one.
  __device__ __forceinline__ void take(typename Tile::Sums& sums, BoxOrigin tile, bool last) {
    if constexpr (!fused) place(tile);
    if (fused && bias_.exists()) {
      bias_.add_to(sums, to_.out.alpha);
    } else if (to_.out.alpha != 1) {
#pragma unroll
      for (float& sum : sums) sum *= to_.out.alpha;
    }
    if (reads_c()) {
      if constexpr (fused) {
        old_values_.add_to(sums, to_.out.beta, share_of(tile).first, held_);
      } else {
        add_unaligned_c(sums);
      }
    }
    if (stores == Stores::pingpong) return store_by_chunks(sums, tile);
    activate_and_round<Out>(fused ? fusion_.epilogue : Epilogue::none, sums, 0, held_);
    if constexpr (fused) place(tile);
    if (last || !(fused && unhurried_)) store_first(last || !holds);
    if constexpr (!holds) {
      store_rest();
      drop();
    }
  }

  /// Shows the compiler that the registers are free, after a tile that take() was not given.
  __device__ void drop() {
#pragma unroll
    for (uint32_t& pair : held_) pair = 0;
  }

  /// In place of take() and end(). Shared memory must outlast the loads that write it.
  __device__ void abandon() const {
    if (fused && reads_c()) old_values_.wait();
  }

  /// Shared memory must outlast the stores that read it.
  __device__ __forceinline__ void end() {
    if constexpr (holds) store_rest();
    wait_for_store_reads<0>();
  }

 private:
  static constexpr bool fused = stores == Stores::fused || stores == Stores::pingpong;

  /// What a warp stores of a tile: its first box, and the columns of sums that exist. Warps that
  /// share their boxes agree on those.
  struct Share {
    BoxOrigin first;
    int cols;
  };

  __device__ bool reads_c() const { return may_split(stores) && to_.out.beta != 0; }
  __device__ bool adds() const { return stores != Stores::fused && to_.adds; }
  __device__ bool by_tma() const { return stores != Stores::general || to_.by_tma; }
  __device__ int width() const { return min(to_.width, Tile::n); }
  __device__ int rows() const { return grouped ? group_end_ : to_.rows; }
  __device__ bool pending() const { return Tile::n > chunk_cols && next_col_ < share_.cols; }

  __device__ void load_bias(BoxOrigin tile) { bias_.load(tile.row + warp_ * warp_rows, tile.col); }

  /// In C, or in a gated D, whose columns are half as many.
  __device__ Share share_of(BoxOrigin tile, int gate_log2 = 0) const {
    const int in_group = warp_ % 4 * warp_rows;
    const int row = tile.row + warp_ * warp_rows - (to_.transposed ? in_group : 0);
    const int col = tile.col >> gate_log2;
    return {to_.transposed ? BoxOrigin{row, col + in_group, tile.batch}
                           : BoxOrigin{col, row, tile.batch},
            row < rows() ? min(width(), to_.cols - tile.col) >> gate_log2 : 0};
  }

  /// Settles where the outputs of `tile` go. A fused kernel has the registers for that only last.
  __device__ void place(BoxOrigin tile) {
    const int gate_log2 = fused && fusion_.gated ? 1 : 0;
    share_ = share_of(tile, gate_log2);
    next_col_ = 0;
    // TMA stops at C's edge, but not at that of a tile or a group which ends inside the box.
    tma_cols_ =
        to_.transposed ? share_.cols - warp_ % 4 * warp_rows : width() >> gate_log2 & -chunk_cols;
    if (!by_tma() || (grouped && share_.first.row + warp_rows > group_end_)) tma_cols_ = 0;
  }

  __device__ BoxInC<Out> output_box(int col) const {
    const BoxOrigin at = buffer_.box_of(share_.first, col);
    const int left = share_.cols - col;
    return {to_.out.of_batch(at.batch).c + at.row * to_.out.ldc + at.col, to_.out.ldc,
            to_.transposed ? left - warp_ % 4 * warp_rows : rows() - at.row,
            to_.transposed ? to_.rows - at.col : left};
  }

  /// `at_once` says that no steps follow which could hide the stores.
  __device__ __forceinline__ void store_first(bool at_once) {
    if (at_once && round_up(tma_cols_, chunk_cols) >= share_.cols) {
      // Straight code, since a branch over the other ways to store waits for an instruction fetch.
#pragma unroll
      for (int col = 0; col < Tile::n; col += chunk_cols) {
        if (col < share_.cols)
          store_chunk<true>(col, [&] { buffer_.write_chunk(held_ + col / 4); });
      }
      next_col_ = Tile::n;
    } else if (share_.cols > 0) {
      // With few steps to a tile the stores set the pace, so the first chunk does not wait for one.
      store_chunk<false>(0, [&] { buffer_.write_chunk(held_); });
      next_col_ = chunk_cols;
    }
  }

  /// Beside the sums of more rows, the registers hold only one chunk of outputs.
  __device__ __forceinline__ void store_by_chunks(const typename Tile::Sums& sums, BoxOrigin tile) {
    place(tile);
#pragma unroll
    for (int col = 0; col < Tile::n; col += chunk_cols) {
      if (col >= share_.cols) break;
      uint32_t pairs[chunk_cols / 4];
      activate_and_round<Out>(fusion_.epilogue, sums, col / 4, pairs);
      store_chunk<false>(col, [&] { buffer_.write_chunk(pairs); });
    }
  }

  __device__ __forceinline__ void store_next() {
    store_chunk<false>(next_col_, [&] {
#pragma unroll
      for (int col = fused ? 0 : chunk_cols; col < Tile::n; col += chunk_cols) {
        // With ==, the compiler would index by next_col_, and so keep held_ in memory.
        if (next_col_ > col - chunk_cols && next_col_ <= col) buffer_.write_chunk(held_ + col / 4);
      }
    });
    next_col_ += chunk_cols;
  }

  __device__ __forceinline__ void store_rest() {
#pragma unroll 1
    while (pending()) store_next();
  }

  template <bool only_tma, class Write>
  __device__ __forceinline__ void store_chunk(int col, const Write& write) {
    buffer_.claim_other();
    write();
    fence_async_proxy();
    buffer_.sync();
    if (only_tma || col < tma_cols_) {
      const BoxOrigin box = buffer_.box_of(share_.first, col);
      if (adds()) {
        if (elect_one()) tma_add(map_, box, buffer_.address());
      } else {
        if (elect_one()) tma_store(map_, box, buffer_.address());
      }
    } else if (by_tma()) {
      buffer_.store_vectors(output_box(col), adds());
    } else {
      buffer_.template move_elements<true, 4>(output_box(col));
    }
    commit_stores();
    // Without it, ptxas takes the main loop for divergent and leaves the uniform registers unused.
    __syncwarp();
  }

  __device__ __forceinline__ void add_unaligned_c(typename Tile::Sums& sums) {
    wait_for_store_reads<0>();
#pragma unroll
    for (int col = 0; col < Tile::n; col += chunk_cols) {
      if (col >= share_.cols) break;
      uint32_t* old = held_ + col / 4;
      buffer_.sync();
      buffer_.template move_elements<false, 8>(output_box(col));
      buffer_.sync();
      buffer_.read_chunk(old);
#pragma unroll
      for (int i = 0; i < chunk_cols / 2; ++i)
        sums[col / 2 + i] = fmaf(to_.out.beta, unpack<Out>(old[i / 2], i % 2), sums[col / 2 + i]);
    }
  }

  const Destination<Out>& to_;
  const Fusion<Out>& fusion_;
  const CUtensorMap& map_;
  int warp_;
  StagingBuffer<Out> buffer_;
  OldValues<Tile, holds, Out> old_values_;
  TileBias<Out, Tile::n> bias_;
  Share share_{};
  int next_col_ = 0, tma_cols_ = 0, group_end_ = 0;
  bool unhurried_ = false;  // the tile has steps enough for all that can be done between them
  bool bias_due_ = false;
  uint32_t held_[Tile::n / 4] = {};
};

}  // namespace gemm::hopper
