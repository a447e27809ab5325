// The estimated times of wgmma_persistent with a cold L2, in microseconds.
#pragma once

#include "hopper/persistent_plan.hpp"

namespace gemm::hopper {

/// What the configurations of one route and one size of tile have in common.
class TileCost {
 public:
  /// The route, the problem and the device must outlive it.
  TileCost(const Route& route, const Variant& variant, int tile_n, const Problem& problem,
           const Device& device);

  double estimate_us(const PersistentConfig& config) const;
  /// No configuration's estimate is below this.
  double least_us() const;

  struct Bounds {
    double whole, split;  // without and with a split of K through the workspace
  };
  /// The same for clusters that share operands and cover C with `tiles`, in at most `stages`.
  Bounds least_us(const ClusterShape& cluster, double tiles, int stages) const;

 private:
  class Estimate;

  /// Of one step, when each of the blocks requests so many lines.
  double loading_us(double requests, double blocks) const;
  double step_us(const ClusterShape& cluster, double blocks, double loading_us, int stages) const;
  /// What storing a tile adds to the next one's steps.
  double tile_change_us() const;
  /// The same in the ping-pong schedule, if the tile has that.
  double least_change_us() const;
  double partial_sums_us(double slots) const;
  /// Of a whole tile.
  double last_store_us() const;
  /// A bound on all but the start, from bounds on the busiest block's time and on what follows it.
  double least_with(double block_us, double ending_us) const;

  const Route& route_;
  const Problem& problem_;
  const Device& device_;
  int tile_m_, tile_n_;
  double k_steps_;
  double a_lines_, b_lines_;            // of 128 bytes, in one step
  double a_seams_, b_seams_;            // bytes in lines that two tiles share
  double outputs_;                      // in the mean tile
  double tile_bytes_;                   // weighted by how slowly they are stored
  double products_us_, delivering_us_;  // of one step
  double input_bytes_, output_bytes_;
  double least_traffic_us_, fixed_us_;
  bool reads_c_, pingpongs_;
};

}  // namespace gemm::hopper
