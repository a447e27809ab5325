// The estimated times of wgmma_persistent with a cold L2, in microseconds.
#pragma once

#include "hopper/persistent_plan.hpp"

namespace gemm::hopper {

/// What the configurations of one route and one size of tile have in common.
class TileCost {
 public:
  /// The route, the problem and the device must outlive it.
  TileCost(const Route& route, int tile_m, int tile_n, const Problem& problem,
           const Device& device);

  double estimate_us(const PersistentConfig& config) const;
  /// No configuration's estimate is below this.
  double least_us() const;

 private:
  class Estimate;

  /// Of a whole tile.
  double last_store_us() const;

  const Route& route_;
  const Problem& problem_;
  const Device& device_;
  int tile_m_, tile_n_;
  double a_lines_, b_lines_;            // of 128 bytes, in one step
  double a_seams_, b_seams_;            // bytes in lines that two tiles share
  double outputs_;                      // in the mean tile
  double tile_bytes_;                   // weighted by how slowly they are stored
  double products_us_, delivering_us_;  // of one step
  double input_bytes_, output_bytes_;
  double fixed_us_;
  bool reads_c_;
};

}  // namespace gemm::hopper
