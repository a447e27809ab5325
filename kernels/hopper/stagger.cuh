// Lets the first consumer warpgroup run a tile's last steps ahead of the second's. It then finishes
// its rows while the second has the tensor cores, and starts on its next tile while the second does
// the same.
#pragma once

#include "device/barrier.cuh"
#include "hopper/shared_layout.hpp"

namespace gemm::hopper {

class Stagger {
 public:
  /// `steps` must be fewer than the ring holds, and than the tile has; 0 turns it off. A tile that
  /// is not the `last` must have more steps than the ring holds, or the leader could come to the
  /// barrier twice before the other does once.
  __device__ Stagger(int steps, bool last, int warp)
      : leads_(warp < 4),
        when_(steps == 0 ? -1 : (leads_ ? 0 : steps)),
        barrier_(last ? leader_done : leader_ahead) {}

  /// Returns the number of steps left at which it is next due. It calls `drain` before it waits.
  template <class Drain>
  __device__ int after_step(int steps_left, const Drain& drain) const {
    if (steps_left == when_) {
      if (leads_) {
        arrive_at<2 * warpgroup_threads>(barrier_);
      } else {
        if (barrier_ == leader_ahead) drain();
        wait_at<2 * warpgroup_threads>(barrier_);
      }
    }
    return steps_left > when_ ? max(when_, 0) : 0;
  }

 private:
  bool leads_;
  int when_, barrier_;
};

}  // namespace gemm::hopper
