// What Fp8Loop multiplies each step's sums by as it adds them. A ScaleLoader puts block scales
// beside each stage, and a warp reads them while the tensor cores work on that step.
//
// Each kind is made for one stage. Unless it `reads_late`, it then needs that stage no more.
#pragma once

#include "hopper/fragment_store.cuh"
#include "hopper/main_loop.cuh"

namespace gemm::hopper {

template <ScaleUse use, int width>
class StepScales;

template <int width>
class StepScales<ScaleUse::none, width> {
 public:
  static constexpr bool reads_late = false;

  __device__ StepScales(const StageRing& /*ring*/, int /*stage*/, const StageOperands& /*at*/) {}

  /// `step_sums` belong to the sums from `first` on.
  template <int count>
  __device__ __forceinline__ void add(float* sums, int first,
                                      const float (&step_sums)[count]) const {
#pragma unroll
    for (int i = 0; i < count; ++i) pin(sums[first + i] += step_sums[i]);
  }
};

template <int width>
class StepScales<ScaleUse::by_row, width> {
 public:
  static constexpr bool reads_late = false;

  __device__ __forceinline__ StepScales(const StageRing& ring, int stage, const StageOperands& at) {
    const float* scales = static_cast<const float*>(__cvta_shared_to_generic(ring.scales(stage)));
    const auto of_cols =
        *reinterpret_cast<const Vector<float, coarse_scales>*>(scales + fine_scales);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float of_row = scales[at.scale_shift + at.warp * warp_rows + fragment_row<false>(half)];
#pragma unroll
      for (int i = 0; i < width / run; ++i)
        pin(factors_[i][half] = of_row * of_cols.values[i * run / coarse_lines]);
    }
  }

  template <int count>
  __device__ __forceinline__ void add(float* sums, int first,
                                      const float (&step_sums)[count]) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      float& sum = sums[first + i];
      pin(sum = fmaf(step_sums[i], factors_[2 * (first + i) / run][i / 2 % 2], sum));
    }
  }

 private:
  static constexpr int run = coarse_run(width);

  float factors_[width / run][2];
};

/// The narrowest tiles have the registers for all their factors. The others read them as they add.
template <int width>
class StepScales<ScaleUse::by_column, width> {
 public:
  static constexpr bool reads_late = width > 64;

  __device__ __forceinline__ StepScales(const StageRing& ring, int stage, const StageOperands& at) {
    const float* scales = static_cast<const float*>(__cvta_shared_to_generic(ring.scales(stage)));
    of_rows_ = scales[fine_scales + at.warp * warp_rows / coarse_lines];
    of_cols_ = reinterpret_cast<const float2*>(scales + fragment_col());
    if constexpr (!reads_late) {
#pragma unroll
      for (int block = 0; block < width / 8; ++block) {
        early_[block] = read(block);
        pin(early_[block].x), pin(early_[block].y);
      }
    }
  }

  template <int count>
  __device__ __forceinline__ void add(float* sums, int /*first*/,
                                      const float (&step_sums)[count]) const {
    static_assert(count == width / 2, "such a tile is added in one part");
#pragma unroll
    for (int block = 0; block < width / 8; ++block) {
      const float2 factors = reads_late ? read(block) : early_[block];
#pragma unroll
      for (int i = 4 * block; i < 4 * block + 4; ++i)
        sums[i] = fmaf(step_sums[i], i % 2 == 0 ? factors.x : factors.y, sums[i]);
    }
#pragma unroll
    for (int i = 0; i < count; ++i) pin(sums[i]);
  }

 private:
  /// Of this thread's two columns among eight.
  __device__ float2 read(int block) const {
    const float2 pair = of_cols_[4 * block];
    return {pair.x * of_rows_, pair.y * of_rows_};
  }

  float of_rows_;
  const float2* of_cols_;
  float2 early_[width / 8] = {};
};

}  // namespace gemm::hopper
