// Scaled and grouped products on any GPU, in any layout and alignment, with any epilogue and no
// workspace. It is a plain tiled loop in FP32 that scales each element as it loads it, and uses
// no tensor cores whatever the types.
#include <algorithm>
#include <cmath>

#include "core/fusion.cuh"
#include "device/launch.cuh"
#include "device/unfused.hpp"
#include "gemm/elements.hpp"

namespace gemm::simt {
namespace {

constexpr int tile = 64, depth = 16, per_thread = 4;
constexpr int side = tile / per_thread, threads = side * side;

using Slice = float[depth][tile + 4];
using Sums = float[per_thread][per_thread];

/// Some rows of op(A), or columns of op(B).
struct Range {
  int64_t begin, end;

  __device__ int64_t tiles() const { return ceil_div(end - begin, tile); }
};

/// The rows of op(A) or the columns of op(B).
template <class In>
struct Input {
  Input(const Storage& s, const void* first, bool k_major, const float* factors,
        const ScaleGrid& at)
      : data(static_cast<const In*>(first)),
        line_step(k_major ? s.ld : 1),
        k_step(k_major ? 1 : s.ld),
        stride(s.batch > 1 ? s.stride : 0),
        scales(at.lines > 0 ? factors : nullptr),
        grid(at) {}

  /// Neighbouring threads read neighbouring addresses, whichever way it lies.
  __device__ void load(Slice& slice, int64_t matrix, Range lines, int64_t first_k,
                       int64_t k) const {
#pragma unroll
    for (int pass = 0; pass < tile * depth / threads; ++pass) {
      const int index = pass * threads + static_cast<int>(threadIdx.x);
      const int across = k_step == 1 ? index / depth : index % tile;
      const int along = k_step == 1 ? index % depth : index / tile;
      const int64_t line = lines.begin + across, at = first_k + along;
      float value = 0;
      if (line < lines.end && at < k) {
        value = static_cast<float>(data[matrix * stride + line * line_step + at * k_step]);
        if (scales != nullptr) value *= scales[grid.offset(matrix, line, at)];
      }
      slice[along][across] = value;
    }
  }

  const In* data;
  int64_t line_step, k_step, stride;
  const float* scales;
  ScaleGrid grid;
};

template <class In, class Out>
struct Product {
  Input<In> a, b;
  int64_t m, n, k, matrices;
  const int32_t* offsets;  // null without groups
  bool weights_in_a;
  Strided<Out> d;
  Fusion<Out> fusion;
  float alpha, beta;
};

/// `rows` and `cols` begin at this thread's first sum.
template <class In, class Out>
__device__ void store(const Product<In, Out>& p, Sums& sums, int64_t batch, Range rows,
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
template <class In, class Out>
__device__ void compute_tile(const Product<In, Out>& p, int64_t matrix, Range rows, Range cols) {
  __shared__ __align__(16) Slice a;
  __shared__ __align__(16) Slice b;
  const int row = static_cast<int>(threadIdx.x) / side * per_thread;
  const int col = static_cast<int>(threadIdx.x) % side * per_thread;
  Sums sums = {};
  for (int64_t first_k = 0; first_k < p.k; first_k += depth) {
    p.a.load(a, matrix, rows, first_k, p.k);
    p.b.load(b, matrix, cols, first_k, p.k);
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
template <class In, class Out>
__global__ void __launch_bounds__(threads) general(const __grid_constant__ Product<In, Out> p) {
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

template <class In, class Out>
Offer offer(const Problem& p, const Device& device) {
  constexpr int blocks_per_sm = 4;
  constexpr double start_us = 20, flops_per_sm_cycle = 64;
  const double tiles = static_cast<double>(ceil_div(p.m, tile) + p.groups) *
                       static_cast<double>(ceil_div(p.n, tile)) * static_cast<double>(p.batch);
  const double blocks = std::min<double>(tiles, blocks_per_sm * device.sm_count);
  const double tile_us =
      2.0 * tile * tile * static_cast<double>(p.k) / (flops_per_sm_cycle * device.clock_ghz * 1e3);
  const LaunchShape shape{dim3(static_cast<unsigned>(blocks)), threads};
  const auto run = [=](const Operands& o, const Queue& queue) {
    const Product<In, Out> product{
        {p.a(), o.a, !p.trans_a, o.scale_a, p.scale_a()},
        {p.b(), o.b, p.trans_b, o.scale_b, p.scale_b()},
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
    launch(general<In, Out>, shape, queue.stream, product);
  };
  return {{Candidate{"default", start_us + blocks_per_sm * tile_us * std::ceil(tiles / blocks), 0,
                     [=] { return Plan{run, prepare_launch(general<In, Out>, shape)}; }}},
          {}};
}

template <class In, class Out = In>
Kernel general_kernel(Types types) {
  KernelInfo info{"general", types, Architectures::any_gpu()};
  info.dispatchable = true;
  info.declared = every_feature(types);
  info.batched = types == Types::e4m3;
  if (types != Types::e4m3) {
    info.declared.groups = Takes::only;
    info.declared.epilogues = {Epilogue::none, Epilogue::swiglu, Epilogue::out_of_place};
  }
  return {info, offer<In, Out>};
}

// `auto` also has these serve the other types of their elements.
const Registration registrations[] = {
    Registration(general_kernel<float>(Types::f32)),
    Registration(general_kernel<__half>(Types::f16)),
    Registration(general_kernel<__nv_bfloat16>(Types::bf16)),
    Registration(general_kernel<__half, float>(Types::f16_f32)),
    Registration(general_kernel<__nv_fp8_e4m3, __nv_bfloat16>(Types::e4m3))};

}  // namespace
}  // namespace gemm::simt
