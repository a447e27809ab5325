// Finds a worker's pieces, one after the other. A whole warp calls it.
#pragma once

#include "device/group_scan.cuh"
#include "weights/walk.hpp"

namespace gemm::weights {

template <int width>
class Schedule {
 public:
  /// Workers count down from the last block, so a block waits only for those that start before it.
  __device__ Schedule(const Walk& walk, const GroupEnds& groups, int place_in_grid)
      : walk_(walk),
        groups_(groups),
        scan_(groups),
        worker_(walk.workers - 1 - place_in_grid),
        row_tiles_(groups.count != 0 ? scan_.count_row_tiles() : walk.all_row_tiles),
        shares_(groups.count != 0 ? walk.share_out(row_tiles_ * walk.columns) : walk.shares),
        at_(start_of(worker_)),
        next_whole_(shares_.tiles + worker_) {}

  __device__ __forceinline__ Piece next() {
    Piece piece{0, 0, 0, 0, 0, walk_.steps.value(), 0};
    int tile = next_whole_;
    if (const int left = start_of(worker_ + 1) - at_; left > 0) {
      tile = walk_.steps.divide(at_);
      piece.first_step = at_ - tile * piece.steps;
      if (left < piece.steps) piece.helpers = worker_of(at_ + piece.steps - 1) - worker_;
      piece.steps = min(left, piece.steps - piece.first_step);
      at_ += piece.steps;
    } else {
      if (tile >= row_tiles_ * walk_.columns) return {};
      next_whole_ += walk_.workers;
    }
    locate(tile, piece);
    return piece;
  }

 private:
  __device__ int start_of(int worker) const {
    return min(worker * shares_.quota + min(worker, shares_.extra),
               shares_.tiles * walk_.steps.value());
  }

  __device__ int worker_of(int step) const {
    const bool has_more = step < shares_.extra * (shares_.quota + 1);
    return static_cast<int>(static_cast<unsigned>(has_more ? step : step - shares_.extra) /
                            (shares_.quota + (has_more ? 1 : 0)));
  }

  __device__ __forceinline__ void locate(int tile, Piece& piece) {
    const int band = walk_.band_tiles.divide(tile), within = tile - band * walk_.band_tiles.value();
    const int height = min(walk_.band, row_tiles_ - band * walk_.band);
    piece.column = height == 1 ? within : static_cast<int>(static_cast<unsigned>(within) / height);
    const int row_tile = band * walk_.band + within - piece.column * height;
    if (groups_.count == 0) {
      piece.matrix = walk_.row_tiles.divide(row_tile);
      piece.first_row = (row_tile - piece.matrix * walk_.row_tiles.value()) * width;
      piece.end_row = groups_.rows;
      return;
    }
    scan_.seek(row_tile, [&](int end) { piece.end_row = end; });
    piece.matrix = scan_.passed().groups;
    piece.first_row = scan_.passed().rows + (row_tile - scan_.passed().row_tiles) * width;
  }

  const Walk& walk_;
  const GroupEnds& groups_;
  GroupScan<width> scan_;
  int worker_, row_tiles_;
  Shares shares_;
  int at_, next_whole_;
};

}  // namespace gemm::weights
