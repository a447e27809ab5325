// A warp's sums, through an activation, as the pairs of 16-bit outputs that stmatrix takes.
#pragma once

#include "core/fusion.cuh"
#include "hopper/fragment_store.cuh"
#include "hopper/pairs.cuh"

namespace gemm::hopper {

/// Each of a row's four lanes gates its own two neighbours, and so has one output of every four.
/// They then trade, to have two of every eight. There are half as many outputs, and then zeros.
template <class Out, Epilogue epilogue, int count, int wanted>
__device__ __forceinline__ void gate_and_round(const float (&sums)[count], int first,
                                               uint32_t (&pairs)[wanted]) {
  const auto x = [&](int i) { return activate<Out>(epilogue, sums[2 * i], sums[2 * i + 1]); };
  const int lane = fresh_lane_index();
  const bool odd = lane % 2 != 0, takes_right = lane % 4 >= 2;
  const int source = lane - lane % 4 + lane % 2 * 2 + (takes_right ? 1 : 0);
#pragma unroll
  for (int i = 0; i < wanted; i += 2) {
    pairs[i] = pairs[i + 1] = 0;
    if (first + i >= count / 4) continue;
    // Each holds one column of both rows.
    const int at = 2 * (first + i);
    const uint32_t left = round_pair<Out>(x(at), x(at + 1));
    const uint32_t right = round_pair<Out>(x(at + 2), x(at + 3));
    const uint32_t one = __shfl_sync(~0U, odd ? right : left, source);
    const uint32_t other = __shfl_sync(~0U, odd ? left : right, source ^ 1);
    pairs[i] = __byte_perm(one, other, takes_right ? 0x1054 : 0x5410);
    pairs[i + 1] = __byte_perm(one, other, takes_right ? 0x3276 : 0x7632);
  }
}

/// The pairs from the `first` on.
template <class Out, int count, int wanted>
__device__ __forceinline__ void activate_and_round(Epilogue epilogue, const float (&sums)[count],
                                                   int first, uint32_t (&pairs)[wanted]) {
  with_known(epilogue, [&](auto known) {
    using Known = decltype(known);
    if constexpr (Known::gated) {
      gate_and_round<Out, Known::value>(sums, first, pairs);
    } else {
      const auto x = [&](int i) { return activate<Out>(Known::value, sums[2 * first + i], 0); };
#pragma unroll
      for (int i = 0; i < wanted; ++i) pairs[i] = round_pair<Out>(x(2 * i), x(2 * i + 1));
    }
  });
}

}  // namespace gemm::hopper
