// Any product on any GPU: in any format, layout and alignment, with any epilogue and no workspace.
// It is a plain tiled loop that decodes and scales each element as it loads it, and uses no tensor
// cores whatever the types.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "core/fusion.cuh"
#include "device/launch.cuh"
#include "device/unfused.hpp"
#include "gemm/input.hpp"

namespace gemm::simt {
namespace {

constexpr int tile = 64, depth = 16, per_thread = 4;
constexpr int side = tile / per_thread, threads = side * side;

/// Sums are in FP32, but for an INT32 output, which is exact.
template <class Out>
using Sum = std::conditional_t<std::is_integral_v<Out>, Out, float>;
template <class Out>
using Slice = Sum<Out>[depth][tile + 4];
template <class Out>
using Sums = Sum<Out>[per_thread][per_thread];

/// Some rows of op(A), or columns of op(B).
struct Range {
  int64_t begin, end;

  __device__ int64_t tiles() const { return ceil_div(end - begin, tile); }
};

/// Neighbouring threads read neighbouring addresses, whichever way the input lies.
template <class Out>
__device__ void load(Slice<Out>& slice, const Input& input, int64_t matrix, Range lines,
                     int64_t first_k, int64_t k) {
#pragma unroll 1
  for (int index = static_cast<int>(threadIdx.x); index < tile * depth; index += threads) {
    const int across = input.k_step == 1 ? index / depth : index % tile;
    const int along = input.k_step == 1 ? index % depth : index / tile;
    const int64_t line = lines.begin + across, at = first_k + along;
    const float value = line < lines.end && at < k ? input.value<float>(matrix, line, at) : 0;
    slice[along][across] = static_cast<Sum<Out>>(value);
  }
}

template <class Out>
struct Product {
  Input a, b;
  int64_t m, n, k, matrices;
  const int32_t* offsets;  // null without groups
  bool weights_in_a;
  Strided<Out> d;
  Fusion<Out> fusion;
  float alpha, beta;
};

/// `rows` and `cols` begin at this thread's first sum.
__device__ void store(const Product<int32_t>& p, Sums<int32_t>& sums, int64_t batch, Range rows,
                      Range cols) {
#pragma unroll
  for (int index = 0; index < per_thread * per_thread; ++index) {
    const int i = index / per_thread, j = index % per_thread;
    if (rows.begin + i >= rows.end || cols.begin + j >= cols.end) continue;
    int32_t& c = *p.d.at(batch, rows.begin + i, cols.begin + j);
    c = sums[i][j] + (p.beta != 0 ? c : 0);
  }
}

template <class Out>
__device__ void store(const Product<Out>& p, Sums<float>& sums, int64_t batch, Range rows,
                      Range cols) {
  const auto exists = [&](int i, int j) {
    return rows.begin + i < rows.end && cols.begin + j < cols.end;
  };
#pragma unroll
  for (int index = 0; index < per_thread * per_thread; ++index) {
    const int i = index / per_thread, j = index % per_thread;
    float sum[] = {p.alpha * sums[i][j]};
    if (exists(i, j)) p.fusion.add_to(sum, p.beta, batch, rows.begin + i, cols.begin + j);
    sums[i][j] = sum[0];
  }
  const int down = p.fusion.gated && p.fusion.on_rows ? 1 : 0;
  const int right = p.fusion.gated && !p.fusion.on_rows ? 1 : 0;
#pragma unroll
  for (int index = 0; index < per_thread * per_thread; ++index) {
    const int i = index / per_thread, j = index % per_thread;
    if (!exists(i, j) || (i & down) != 0 || (j & right) != 0) continue;
    const float next = down != 0 ? sums[i | 1][j] : sums[i][j | 1];
    *p.d.at(batch, (rows.begin + i) >> down, (cols.begin + j) >> right) =
        static_cast<Out>(activate<Out>(p.fusion.epilogue, sums[i][j], next));
  }
}

/// `rows` and `cols` begin at the tile.
template <class Out>
__device__ void compute_tile(const Product<Out>& p, int64_t matrix, Range rows, Range cols) {
  __shared__ __align__(16) Slice<Out> a;
  __shared__ __align__(16) Slice<Out> b;
  const int row = static_cast<int>(threadIdx.x) / side * per_thread;
  const int col = static_cast<int>(threadIdx.x) % side * per_thread;
  Sums<Out> sums = {};
  for (int64_t first_k = 0; first_k < p.k; first_k += depth) {
    load<Out>(a, p.a, matrix, rows, first_k, p.k);
    load<Out>(b, p.b, matrix, cols, first_k, p.k);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int index = 0; index < per_thread * per_thread; ++index) {
        const int i = index / per_thread, j = index % per_thread;
        sums[i][j] += a[k][row + i] * b[k][col + j];
      }
    }
    __syncthreads();
  }
  store(p, sums, p.offsets != nullptr ? 0 : matrix, {rows.begin + row, rows.end},
        {cols.begin + col, cols.end});
}

/// The blocks take the tiles of all groups, or of all products of a batch, in turn.
template <class Out>
__global__ void __launch_bounds__(threads) general(const __grid_constant__ Product<Out> p) {
  int64_t next = blockIdx.x;
  Range group{0, 0};
  for (int64_t matrix = 0; matrix < p.matrices; ++matrix) {
    Range rows{0, p.m}, cols{0, p.n};
    if (p.offsets != nullptr) {
      // No offsets can lead outside the operands.
      const int64_t end = max(group.end, int64_t{p.offsets[matrix]});
      group = {group.end, min(end, p.weights_in_a ? p.n : p.m)};
      rows = p.weights_in_a ? rows : group;
      cols = p.weights_in_a ? group : cols;
    }
    const int64_t tiles = rows.tiles() * cols.tiles();
    for (; next < tiles; next += gridDim.x) {
      compute_tile(p, matrix, {rows.begin + next / cols.tiles() * tile, rows.end},
                   {cols.begin + next % cols.tiles() * tile, cols.end});
    }
    next -= tiles;
  }
}

template <class Out>
Offer offer_with(const Problem& p, const Device& device) {
  constexpr int blocks_per_sm = 4;
  constexpr double start_us = 20, flops_per_sm_cycle = 64;
  const double tiles = static_cast<double>(ceil_div(p.m, tile) + p.groups) *
                       static_cast<double>(ceil_div(p.n, tile)) * static_cast<double>(p.batch);
  const double blocks = std::min<double>(tiles, blocks_per_sm * device.sm_count);
  constexpr double storing_as_k = 48;
  const double tile_us = 2.0 * tile * tile * (static_cast<double>(p.k) + storing_as_k) /
                         (flops_per_sm_cycle * device.clock_ghz * 1e3);
  const LaunchShape shape{dim3(static_cast<unsigned>(blocks)), threads};
  const auto run = [=](const Operands& o, const Queue& queue) {
    const Product<Out> product{input_a(p, o),
                               input_b(p, o),
                               p.m,
                               p.n,
                               p.k,
                               std::max(p.batch, p.groups),
                               p.groups != 0 ? o.offsets : nullptr,
                               p.weights_in_a,
                               {static_cast<Out*>(p.has_d() ? o.d : o.c), p.d().ld, p.d().stride},
                               make_fusion<Out>(p, o),
                               o.alpha,
                               o.beta};
    launch(general<Out>, shape, queue.stream, product);
  };
  return {{Candidate{"default", start_us + blocks_per_sm * tile_us * std::ceil(tiles / blocks), 0,
                     [=] { return Plan{run, prepare_launch(general<Out>, shape)}; }}},
          {}};
}

Offer offer(const Problem& p, const Device& device) {
  if (p.output() == Element::i32) return offer_with<int32_t>(p, device);
  return with_output_type(p.output(),
                          [&](auto out) { return offer_with<decltype(out)>(p, device); });
}

const struct Registrations {
  Registrations() {
    for (const Types types : all_types) {
      // `auto` has the more accurate types of their elements serve these.
      if (types == Types::tf32 || types == Types::f32_split || types == Types::f16_acc16) continue;
      KernelInfo info{"general", types, Architectures::any_gpu()};
      info.dispatchable = info.batched = true;
      info.declared = every_feature(types);
      const Registration registration({info, offer});
    }
  }
} registrations;

}  // namespace
}  // namespace gemm::simt
