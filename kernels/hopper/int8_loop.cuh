// INT8, summed in the tensor cores as INT32 throughout.
#pragma once

#include "hopper/main_loop.cuh"

namespace gemm::hopper {

/// If `exact`, the floats of the sums only carry the integers' bits to an INT32 output.
template <bool exact>
struct Int8Loop : DirectLoop<int8_t> {
  using DirectLoop::DirectLoop;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    int32_t whole[Tile::n / 2] = {};
    pin(whole);
    DirectLoop::run<Tile>(whole, ring, at, steps, meanwhile);
#pragma unroll
    for (int i = 0; i < Tile::n / 2; ++i)
      sums[i] = exact ? __int_as_float(whole[i]) : static_cast<float>(whole[i]);
  }
};

}  // namespace gemm::hopper
