// Scales that are the same all along K. A warp asks for those of its part of a tile before the
// steps, keeps them spread over its lanes, and multiplies its sums after the last step.
#pragma once

#include "hopper/fragment_store.cuh"
#include "hopper/main_loop.cuh"

namespace gemm::hopper {

template <class Loop>
class EndScaled : public Loop {
 public:
  static constexpr ScaleUse scale_use = ScaleUse::at_end;

  template <class Params>
  __device__ explicit EndScaled(const Params& p)
      : Loop(p), rows_(p.scale_sources[0]), cols_(p.scale_sources[1]) {}

  template <class Tile>
  __device__ __forceinline__ void begin(BoxOrigin first, int group) {
    if (rows_.first == nullptr) return;
    const int lane = fresh_lane_index();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = first.row + fragment_row<false>(half, lane);
      of_row_[half] = __ldg(rows_.first + rows_.offset(first.batch, row));
    }
#pragma unroll
    for (int i = 0; i < Tile::n / warp_threads; ++i)
      of_col_[i] = __ldg(cols_.first +
                         cols_.offset(first.batch + group, first.col + i * warp_threads + lane));
  }

  template <int count>
  __device__ __forceinline__ void unscale(float (&sums)[count], BoxOrigin /*first*/) const {
    if (rows_.first == nullptr) return;
    if (cols_.line_step == 0) {
      const float both[] = {of_row_[0] * of_col_[0], of_row_[1] * of_col_[0]};
#pragma unroll
      for (int i = 0; i < count; ++i) sums[i] *= both[i / 2 % 2];
      return;
    }
    const int own_col = fragment_col(fresh_lane_index());
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const int block = i / 2, e = i % 2;
      const float of_col = __shfl_sync(~0U, of_col_[block / 4], block % 4 * 8 + own_col + e);
      sums[4 * block + e] *= of_row_[0] * of_col;
      sums[4 * block + 2 + e] *= of_row_[1] * of_col;
    }
  }

 private:
  const ScaleSource &rows_, &cols_;
  float of_row_[2] = {}, of_col_[256 / warp_threads] = {};
};

}  // namespace gemm::hopper
