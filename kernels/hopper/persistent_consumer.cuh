// A consumer warp of wgmma_persistent: it computes and finishes 16 rows of each of its block's
// tiles, in the cooperative schedule.
#pragma once

#include <type_traits>

#include "device/launch.cuh"
#include "hopper/cluster_reduce.cuh"
#include "hopper/immediate_store.cuh"
#include "hopper/main_loop.cuh"
#include "hopper/persistent_params.cuh"
#include "hopper/scale_loader.cuh"
#include "hopper/staged_store.cuh"
#include "hopper/stagger.cuh"

namespace gemm::hopper {

template <class Tile, class Loop, Stores stores, class Out>
class Consumer {
 public:
  /// `warp` counts the consumers alone.
  __device__ Consumer(const PersistentParams<Out>& p, StageRing ring, uint32_t stages, int warp)
      : p_(p),
        loop_(p),
        ring_(ring),
        stages_(stages),
        warp_(warp),
        operands_(stage_operands<Tile>(stages, warp / 4, p.loads[0], p.loads[1], p.stage_bytes,
                                       Tile::n - width())),
        store_(make_store()),
        queue_(queue_of<Tile, Loop>(p, splits)),
        next_(queue_.first(p.schedule)) {
    operands_.warp = warp;
  }

  __device__ __forceinline__ void run() {
    wait_and_let_next_start();
    if (Loop::grouped && next_.steps == 0) return;
    for (bool last = false; !last;) {
      const BlockWork work = next_;
      last = queue_.empty(p_.schedule);
      typename Tile::Sums sums;
      compute(sums, work, last);
      if (!finish(sums, work, last)) return;
      if (!looks_ahead && !last) locate_next();
      // Without it, ptxas takes the loop for divergent and leaves the uniform registers unused.
      __syncwarp();
    }
    store_.end();
  }

 private:
  static constexpr bool staged = sizeof(Out) == 2;
  static constexpr bool splits = may_split(stores) && !Loop::grouped;
  static constexpr bool holds = Loop::template can_hold<Tile> && may_hold(Tile::m, Tile::n, stores);
  /// Whether the left half of a tile is stored while the tensor cores end the right one.
  static constexpr bool by_halves = Loop::template ends_by_halves<Tile> && stores == Stores::plain;
  /// Whether it has the registers and the time to locate the next tile during the last step.
  static constexpr bool looks_ahead = holds || (by_halves && !Loop::grouped);
  using Stored = BlockTile<Tile::m, by_halves ? Tile::n / 2 : Tile::n>;
  using Store = std::conditional_t<staged, StagedStore<Stored, stores, holds, Loop::grouped, Out>,
                                   ImmediateStore<Tile, stores, Loop::paired_rows, Out>>;

  __device__ int width() const { return staged ? p_.to.width : Tile::n; }
  __device__ uint32_t staging() const { return stages_ + p_.stages * p_.stage_bytes; }
  static __device__ BoxOrigin origin(const BlockWork& w) { return {w.col, w.row, w.batch}; }

  __device__ Store make_store() const {
    if constexpr (staged) {
      return Store(p_, staging(), ring_.spare_barrier(warp_, 1), warp_);
    } else {
      return Store(p_, staging(), warp_);
    }
  }

  /// The tensor cores wait for this, and a search among groups would take long.
  __device__ __forceinline__ void locate_next() {
    if constexpr (Loop::grouped && in_each_step(Loop::scale_use)) {
      const PlaceInGroup place = tile_place(ring_, StageRing(ring_).take());
      // The shuffles tell the compiler that these are the same across the warp.
      next_.row = __shfl_sync(~0U, place.row, 0);
      next_.col = __shfl_sync(~0U, place.col, 0);
      next_.group_end = __shfl_sync(~0U, place.group_end, 0);
      queue_.skip(p_.schedule);
    } else {
      queue_.next(p_.schedule, next_);
    }
  }

  /// The steps of a Stagger.
  __device__ int lead(int steps, bool last) const {
    if constexpr (!Loop::staggers || !may_stagger(Tile::m, Tile::n)) return 0;
    if (last) return min(p_.last_stagger, steps - 1);
    return Loop::drains && steps > p_.stages ? p_.stagger : 0;
  }

  /// While the tensor cores work, the warp stores the tile before and locates the tile after.
  __device__ __forceinline__ void compute(typename Tile::Sums& sums, const BlockWork& work,
                                          bool last) {
    const BoxOrigin tile = origin(work);
    const BoxOrigin first{tile.col, tile.row + warp_ * warp_rows, tile.batch};
    loop_.template begin<Tile>(first, work.group);
    if (Loop::grouped) operands_.scale_shift = scale_shift(work.row);
    store_.begin(tile, work.steps, work.slot < 0);
    __syncwarp();
    const Stagger stagger(lead(work.steps, last), last || !Loop::drains, warp_);
    const auto meanwhile = [&](int steps_left, const auto& drain) {
      const int store_due = store_.between_steps(tile, steps_left);
      const int stagger_due = Loop::staggers ? stagger.after_step(steps_left, drain) : 0;
      if (by_halves && steps_left == 0) store<0>(sums, work, last);
      if (looks_ahead && steps_left == 0 && !last) queue_.next(p_.schedule, next_);
      return max(store_due, stagger_due);
    };
    loop_.template run<Tile>(sums, ring_, operands_, work.steps, meanwhile);
    store_.catch_up(tile);
    loop_.unscale(sums, first);
  }

  template <int first_col>
  __device__ __forceinline__ void store(typename Tile::Sums& sums, const BlockWork& work,
                                        bool last) {
    if constexpr (Loop::grouped) store_.end_rows_at(work.group_end);
    store_.take(reinterpret_cast<typename Stored::Sums&>(sums[first_col / 2]),
                {work.col + first_col, work.row, work.batch}, last);
  }

  /// Sends the sums to the output, or if they cover only a part of K, to whoever adds the parts.
  /// Returns false if that is another block of the cluster, which ends this warp's work.
  __device__ __forceinline__ bool finish(typename Tile::Sums& sums, const BlockWork& work,
                                         bool last) {
    const int row = warp_ * warp_rows;
    const int cols = work.row + row < p_.to.rows ? min(width(), p_.to.cols - work.col) : 0;
    if (splits && p_.schedule.cluster.k > 1 &&
        !reduce_in_cluster(sums, cols, stages_, ring_.spare_barrier(warp_, 0), p_.schedule.blocks,
                           queue_.rank, warp_)) {
      store_.abandon();
      return false;
    }
    if (!splits || work.slot < 0) {
      store<Tile::n - Stored::n>(sums, work, last);
      return true;
    }
    const TileSchedule& tiles = p_.schedule.tiles;
    float* first = p_.partials + tiles.slot_offset(work.slot) +
                   (queue_.row * Tile::m + row) * tiles.size.n + queue_.col * width();
    store_partial<Loop::paired_rows>(first, tiles.size.n, p_.to.rows - work.row - row, cols, sums,
                                     staging() + warp_ * staging_bytes_per_warp);
    store_.drop();
    return true;
  }

  const PersistentParams<Out>& p_;
  Loop loop_;
  StageRing ring_;
  uint32_t stages_;
  int warp_;
  StageOperands operands_;
  Store store_;
  decltype(queue_of<Tile, Loop>(p_, splits)) queue_;
  BlockWork next_;
};

}  // namespace gemm::hopper
