// The last part of a fused epilogue: a box of R goes from its staging buffer, through the
// activation, to D. The buffer lies as D does, whichever way round the product was computed.
#pragma once

#include "core/fusion.cuh"
#include "hopper/pairs.cuh"
#include "hopper/staging_buffer.cuh"

namespace gemm::hopper {

/// Two runs under one branch, so that the instructions of each hide the other's latencies.
template <class Out, int run>
__device__ __forceinline__ void activate_both(Epilogue epilogue, float (&x)[run], float (&y)[run]) {
  float both[2 * run];
#pragma unroll
  for (int i = 0; i < run; ++i) both[i] = x[i], both[run + i] = y[i];
  activate_each<Out, false>(epilogue, both, both);
#pragma unroll
  for (int i = 0; i < run; ++i) x[i] = both[i], y[i] = both[run + i];
}

/// The box starts at `at` in R, and `rows` x `cols` of it exist. A lane takes two vectors at a time:
/// side by side if they are gated along a row, and else one above the other.
template <class Out>
__device__ __forceinline__ void store_activated(const StagingBuffer<Out>& buffer,
                                                const Output<Out>& out, const Fusion<Out>& fusion,
                                                BoxOrigin at, int rows, int cols) {
  constexpr int run = 8;
  const int lane = fresh_lane_index();
  const int row_log2 = fusion.gated && fusion.on_rows ? 1 : 0;
  const int col_log2 = fusion.gated && !fusion.on_rows ? 1 : 0;
  const int col = col_log2 != 0 ? lane % 4 * 2 * run : lane % 8 * run;
  int row = col_log2 != 0 ? lane / 4 : lane / 8 * 2;
  Out* d =
      out.of_batch(at.batch).c + ((at.row + row) >> row_log2) * out.ldc + ((at.col + col) >> col_log2);
  if (col >= cols) rows = 0;
#pragma unroll 1
  for (int half = 0; half < 2; ++half, row += warp_rows / 2) {
    const uint4 first = buffer.vector(row, col);
    const uint4 second = buffer.vector(row + 1 - col_log2, col + col_log2 * run);
    const uint32_t pairs[] = {first.x,  first.y,  first.z,  first.w,
                              second.x, second.y, second.z, second.w};
    const auto value = [&](int i) { return unpack<Out>(pairs[i / 2], i % 2); };
    float x[run], next[run];
    if (col_log2 != 0) {
#pragma unroll
      for (int i = 0; i < run; ++i) x[i] = value(2 * i), next[i] = value(2 * i + 1);
    } else {
#pragma unroll
      for (int i = 0; i < run; ++i) x[i] = value(i), next[i] = value(run + i);
    }
    if (fusion.gated) {
      activate_each<Out, true>(fusion.epilogue, x, next);
    } else {
      activate_both<Out>(fusion.epilogue, x, next);
      if (row + 1 < rows) store_rounded(d + out.ldc, next);
    }
    if (row < rows) store_rounded(d, x);
    d += (warp_rows / 2 >> row_log2) * out.ldc;
    __syncwarp();
  }
}

}  // namespace gemm::hopper
