// What the kernels behind `auto` share: their arguments.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "device/args.cuh"
#include "device/launch.cuh"
#include "device/split_reduce.hpp"
#include "simt/operand.cuh"
#include "simt/schedules.hpp"

namespace gemm::simt {

/// A piece of work in terms of elements.
struct Task {
  Operand a, b;
  int64_t row, col, first_k;
  int batch, steps;
};

struct ScheduledArgs {
  Operand a, b;
  int64_t k, stride_a, stride_b;
  Output<float> out;
  TileSchedule schedule;
  float* partials;

  template <class Tile>
  __device__ __forceinline__ Task task(const Work& work) const {
    const TilePlace place = schedule.locate(work.tile);
    Task result{a,
                b,
                int64_t{place.row} * Tile::m,
                int64_t{place.col} * Tile::n,
                int64_t{work.k_begin} * Tile::k,
                place.batch,
                work.k_end - work.k_begin};
    result.a.first += place.batch * stride_a;
    result.b.first += place.batch * stride_b;
    return result;
  }

  /// Where a work's sums go, from its tile's first element on: into C, or into the workspace.
  template <class Tile>
  __device__ __forceinline__ Output<float> destination(const Work& work) const {
    const Task at = task<Tile>(work);
    const int rows = at_most(out.m - at.row, Tile::m);
    if (work.slot >= 0) {
      return {partials + int64_t{work.slot} * (Tile::m * Tile::n), rows, Tile::n, Tile::n, 0, 1, 0};
    }
    float* first = out.c + at.batch * out.stride_c + at.row * out.ldc + at.col;
    return {first, rows, at_most(out.n - at.col, Tile::n), out.ldc, 0, out.alpha, out.beta};
  }

  /// How much of step `step` of a task lies within K.
  template <class Tile>
  __device__ __forceinline__ int k_left(const Task& at, int step) const {
    return step < at.steps ? at_most(k - at.first_k - int64_t{step} * Tile::k, Tile::k) : 0;
  }
};

inline ScheduledArgs make_scheduled_args(const Problem& p, const TileSchedule& schedule,
                                         const Operands& operands, void* workspace) {
  return {{static_cast<const float*>(operands.a), p.lda, p.m, access_a(p)},
          {static_cast<const float*>(operands.b), p.ldb, p.n, access_b(p)},
          p.k,
          p.stride_a,
          p.stride_b,
          make_output<float>(p, operands),
          schedule,
          static_cast<float*>(workspace)};
}

}  // namespace gemm::simt
