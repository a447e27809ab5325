// How a block's tile of C is shared out among its threads.
#pragma once

#include <string>

#include "device/math.hpp"

namespace gemm::simt {

/// Floats in the widest load. A thread owns its rows and its columns in runs of this length.
constexpr int run = 4;

/// A place inside a block's tile.
struct Position {
  int row = 0, col = 0;
};

/// A block computes m x n of C, and takes k of the inner dimension at a time.
template <int M, int N, int K, int Threads>
struct TileShape {
  static constexpr int m = M, n = N, k = K, threads = Threads;
  static_assert(threads % warp_threads == 0 && threads <= 1024,
                "a block must be whole warps, and at most 1024 threads");

  static std::string name() {
    return std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k);
  }
};

/// Threads lie row by row over the whole tile. Neighbours own neighbouring runs, so a thread's own
/// runs are `row_step` and `col_step` apart.
template <int M, int N, int K, int ThreadM, int ThreadN>
struct BlockTile : TileShape<M, N, K, (M / ThreadM) * (N / ThreadN)> {
  static_assert(M % ThreadM == 0, "a block's rows must split evenly among its threads");
  static_assert(N % ThreadN == 0, "a block's columns must split evenly among its threads");

  static constexpr int thread_m = ThreadM, thread_n = ThreadN;
  static constexpr int row_step = M / ThreadM * run, col_step = N / ThreadN * run;

  __device__ static Position position(int thread) {
    return {thread / (N / ThreadN) * run, thread % (N / ThreadN) * run};
  }
};

/// Each warp owns a WarpM x WarpN rectangle. With several `Slices`, that many warps own the same
/// rectangle and share out the k steps, so that a small tile keeps a large thread tile.
template <int M, int N, int K, int WarpM, int WarpN, int ThreadM, int ThreadN, int Slices = 1>
struct WarpTile : TileShape<M, N, K, (M / WarpM) * (N / WarpN) * Slices * warp_threads> {
  static constexpr int thread_m = ThreadM, thread_n = ThreadN, slices = Slices;
  static constexpr int warp_m = WarpM, warp_n = WarpN;
  static constexpr int lanes_m = WarpM / ThreadM, lanes_n = WarpN / ThreadN;
  static constexpr int row_step = lanes_m * run, col_step = lanes_n * run;
  static constexpr int slice_k = K / Slices, slice_threads = WarpTile::threads / Slices;

  static_assert(M % WarpM == 0, "a block's rows must split evenly among its warps");
  static_assert(N % WarpN == 0, "a block's columns must split evenly among its warps");
  static_assert(K % Slices == 0, "a block's k steps must split evenly among its slices");
  static_assert(WarpM % ThreadM == 0, "a warp's rows must split evenly among its threads");
  static_assert(WarpN % ThreadN == 0, "a warp's columns must split evenly among its threads");
  static_assert(lanes_m * lanes_n == warp_threads && lanes_m > 1 && lanes_n > 1,
                "a warp's tile must hold 32 thread tiles, at least two each way");

  /// Each four lanes form a 2 x 2 square. Shared memory serves a 16-byte read in two cycles
  /// instead of four when lanes pair up on addresses like this, in A and in B alike.
  __device__ static Position position(unsigned thread) {
    const unsigned warp = thread % slice_threads / warp_threads;
    const unsigned square = thread % warp_threads / 4;
    const unsigned lane_m = square / (lanes_n / 2) * 2 + thread / 2 % 2;
    const unsigned lane_n = square % (lanes_n / 2) * 2 + thread % 2;
    return {static_cast<int>(warp / (N / WarpN) * WarpM + lane_m * run),
            static_cast<int>(warp % (N / WarpN) * WarpN + lane_n * run)};
  }

  __device__ static int slice(unsigned thread) { return Slices == 1 ? 0 : thread / slice_threads; }

  static std::string name() {
    return WarpTile::TileShape::name() + "_t" + std::to_string(ThreadM) + "x" +
           std::to_string(ThreadN);
  }
};

}  // namespace gemm::simt
