// Lets the first consumer warpgroup run its last steps ahead of the second's, so that its stores
// overlap those. It is for a block's last tile, whose stores nothing else would hide.
#pragma once

#include "device/barrier.cuh"
#include "hopper/shared_layout.hpp"

namespace gemm::hopper {

class Stagger {
 public:
  /// `steps` must be fewer than the ring holds, and than the tile has; 0 turns it off.
  __device__ Stagger(int steps, int warp)
      : leads_(warp < 4), when_(steps == 0 ? -1 : (leads_ ? 0 : steps)) {}

  /// Returns the number of steps left at which it is next due.
  __device__ int after_step(int steps_left) const {
    if (steps_left == when_) {
      if (leads_) {
        arrive_at<2 * warpgroup_threads>(first_warpgroup_done);
      } else {
        wait_at<2 * warpgroup_threads>(first_warpgroup_done);
      }
    }
    return steps_left > when_ ? max(when_, 0) : 0;
  }

 private:
  bool leads_;
  int when_;
};

}  // namespace gemm::hopper
