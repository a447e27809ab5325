// From sums in shared memory to C. Passing through shared memory gives coalesced stores, adds up
// the parts of a split K in a fixed order, and keeps the epilogue a short loop.
#pragma once

#include <algorithm>
#include <cstdint>

#include "device/elements.cuh"
#include "tensor/block.cuh"

namespace gemm::tensor {

/// Each thread keeps to one run of columns, and a pass of the whole block covers a few rows.
template <class Tile, int run = 4>
struct RunPlace {
  static constexpr int row_runs = Tile::n / run;
  static constexpr int pass_rows = Tile::threads / row_runs;
  static_assert(Tile::threads % row_runs == 0, "a pass must cover whole rows of the tile");

  static __device__ int row() { return threadIdx.x / row_runs; }
  static __device__ int col() { return threadIdx.x % row_runs * run; }
};

__device__ __forceinline__ void add_run(float4& total, const float* run) {
  const float4 part = *reinterpret_cast<const float4*>(run);
  total = {total.x + part.x, total.y + part.y, total.z + part.z, total.w + part.w};
}

/// The calling thread's run in `row`, added over the warps that split K.
template <class Tile>
__device__ __forceinline__ float4 block_run(const float* planes, int row) {
  const float* run = planes + row * Tile::sums_pitch + RunPlace<Tile>::col();
  float4 total = *reinterpret_cast<const float4*>(run);
#pragma unroll
  for (int i = 1; i < Tile::warps_k; ++i) add_run(total, run + i * Tile::m * Tile::sums_pitch);
  return total;
}

/// Copies the first `rows` rows of the block's sums to a dense tile in global memory.
template <class Tile>
__device__ __forceinline__ void write_partial_sums(float* tile, int rows, const float* planes) {
  using Place = RunPlace<Tile>;
#pragma unroll 1
  for (int row = Place::row(); row < rows; row += Place::pass_rows) {
    *reinterpret_cast<float4*>(tile + row * Tile::n + Place::col()) = block_run<Tile>(planes, row);
  }
}

/// Updates `height` rows of a tile of C, from the corner of `work` on.
template <class Tile, class Out>
class TileWriter {
 public:
  template <class Args, class Index>
  __device__ __forceinline__ TileWriter(const Args& args, const BlockWork<Index>& work,
                                        int height = Tile::m)
      : target_(args.c + (work.batch * args.stride_c + int64_t{work.row + Place::row()} * args.ldc +
                          (work.col + Place::col()))),
        pass_stride_(int64_t{Place::pass_rows} * args.ldc),
        cols_(existing<Index>(args.n, work.col, Tile::n) - Place::col()),
        rows_(cols_ > 0 ? existing<Index>(args.m, work.row, height) : 0),
        alpha_(args.alpha),
        beta_(args.beta) {}

  /// Brings the old values into L2, if they will be read.
  __device__ __forceinline__ void prefetch() const {
    if (beta_ == 0 || Place::col() * sizeof(Out) % 32 != 0) return;
    const Out* old = target_;
#pragma unroll 1
    for (int row = Place::row(); row < rows_; row += Place::pass_rows, old += pass_stride_)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(old));
  }

  /// Takes the calling thread's sums for each of its rows from `run_in(row)`.
  template <class RunIn>
  __device__ __forceinline__ void write_runs(RunIn run_in) {
#pragma unroll 1
    for (int row = Place::row(); row < rows_; row += Place::pass_rows, target_ += pass_stride_) {
      const float4 run = run_in(row);
      const float sums[4] = {run.x, run.y, run.z, run.w};
      if (Tile::fit == Fit::vectors ||
          (cols_ >= 4 && reinterpret_cast<uintptr_t>(target_) % sizeof(Vector<Out, 4>) == 0)) {
        update<4>(target_, sums);
      } else {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (i < cols_) update<1>(target_ + i, sums + i);
        }
      }
    }
  }

  __device__ __forceinline__ void write(const float* planes) {
    if constexpr (Tile::fit == Fit::vectors && batch > 1) {
      if (beta_ != 0) return add_in_batches(planes);
    }
    write_runs([&](int row) { return block_run<Tile>(planes, row); });
  }

 private:
  using Place = RunPlace<Tile>;

  static constexpr int batch = std::min(8, Tile::m / Place::pass_rows);

  /// A batch's loads all come before its stores, so that their latencies overlap.
  __device__ __forceinline__ void add_in_batches(const float* planes) {
#pragma unroll 1
    for (int row = Place::row(); row < rows_; row += batch * Place::pass_rows) {
      Vector<Out, 4> old[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (row + i * Place::pass_rows < rows_)
          old[i] = *reinterpret_cast<Vector<Out, 4>*>(target_ + i * pass_stride_);
      }
#pragma unroll
      for (int i = 0; i < batch; ++i, target_ += pass_stride_) {
        if (row + i * Place::pass_rows >= rows_) return;
        const float4 run = block_run<Tile>(planes, row + i * Place::pass_rows);
        const float sums[4] = {run.x, run.y, run.z, run.w};
        store(target_, old[i], sums);
      }
    }
  }

  template <int count>
  __device__ __forceinline__ void update(Out* first, const float* sums) const {
    Vector<Out, count> old{};
    if (beta_ != 0) old = *reinterpret_cast<Vector<Out, count>*>(first);
    store(first, old, sums);
  }

  template <int count>
  __device__ __forceinline__ void store(Out* first, Vector<Out, count> run,
                                        const float* sums) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      run.values[i] =
          static_cast<Out>(fmaf(beta_, static_cast<float>(run.values[i]), alpha_ * sums[i]));
    }
    *reinterpret_cast<Vector<Out, count>*>(first) = run;
  }

  Out* target_;
  int64_t pass_stride_;
  int cols_, rows_;
  float alpha_, beta_;
};

/// Overwrites a tile of C, whose rows hold whole vectors, with finished elements.
template <class Tile, class Out, class Index>
class TileCopier {
 public:
  template <class Args>
  __device__ __forceinline__ TileCopier(const Args& args, const BlockWork<Index>& work)
      : target_(args.c + (work.batch * args.stride_c + int64_t{work.row + Place::row()} * args.ldc +
                          (work.col + Place::col()))),
        ldc_(args.ldc),
        rows_(work.col + Place::col() < args.n ? existing(args.m, work.row, Tile::m) - Place::row()
                                               : 0) {}

  __device__ __forceinline__ void write(const Out* results) const {
    const Out* source = results + Place::row() * Tile::sums_pitch + Place::col();
#pragma unroll
    for (int row = 0; row < Tile::m; row += Place::pass_rows) {
      const uint4 run = *reinterpret_cast<const uint4*>(source + row * Tile::sums_pitch);
      if (row < rows_) *reinterpret_cast<uint4*>(target_ + int64_t{row} * ldc_) = run;
    }
  }

 private:
  using Place = RunPlace<Tile, 16 / sizeof(Out)>;
  static_assert(Tile::m % Place::pass_rows == 0, "the passes must cover the tile exactly");

  Out* target_;
  Index ldc_;
  int rows_;
};

}  // namespace gemm::tensor
