// Launchers with scales, fast accumulation or groups, as a user registers them: right ones, and one
// for each fault. Each is there for the host and for the GPU.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "gemm/launcher.hpp"

namespace {

using gemm::Operands;
using gemm::Problem;
using gemm::Scales;
using gemm::Takes;

enum class Fault {
  none,
  neighbours_scale,
  last_block_unscaled,
  scales_as_powers_of_two,
  row_scale_by_column,
  first_groups_scales,
  short_sums,  // which is right where fast accumulation is declared
  overwrites_scales,
  even_groups,
  off_by_one_group,
  counts_only_filled_groups,
  kept_offsets,
  no_scalars,
  group_by_tile,  // which is right where every group's rows are declared a multiple of the tile's
};

constexpr int tile_rows = 4;

struct Product {
  Fault fault;
  Problem p;
  Operands o;
  gemm::ScaleGrid of_a, of_b;

  __host__ __device__ void compute(int64_t index) const {
    const int64_t row = index / p.n, col = index % p.n, group = group_of(row);
    float sum = 0;
    for (int64_t first = 0; first < p.k; first += gemm::scale_block) {
      const bool runs_on = fault == Fault::short_sums;
      sum = runs_on ? add_block(sum, group, row, col, first)
                    : sum + add_block(0, group, row, col, first) * scale(group, row, col, first);
    }
    if (fault == Fault::short_sums) sum *= scale(group, row, col, 0);
    __nv_bfloat16& c = static_cast<__nv_bfloat16*>(o.c)[row * p.ldc + col];
    c = __nv_bfloat16(o.alpha * sum + (o.beta != 0 ? o.beta * static_cast<float>(c) : 0));
    if (fault == Fault::overwrites_scales && index == p.m * p.n - 1)
      *const_cast<float*>(o.scale_b) = -1;
  }

 private:
  __host__ __device__ float get(const void* data, int64_t offset) const {
    return p.types == gemm::Types::e4m3
               ? static_cast<float>(static_cast<const __nv_fp8_e4m3*>(data)[offset])
               : static_cast<float>(static_cast<const __nv_bfloat16*>(data)[offset]);
  }

  __host__ __device__ int64_t group_of(int64_t row) const {
    if (p.groups == 0) return 0;
    if (fault == Fault::even_groups) return row * p.groups / p.m;
    if (fault == Fault::group_by_tile) row -= row % tile_rows;
    int64_t group = 0, filled = 0;
    for (; group < p.groups - 1 &&
           o.offsets[group] <= row - (fault == Fault::off_by_one_group ? 1 : 0);
         ++group)
      filled += o.offsets[group] > (group > 0 ? o.offsets[group - 1] : 0) ? 1 : 0;
    return fault == Fault::counts_only_filled_groups ? filled : group;
  }

  /// As Hopper's FP8 tensor cores do, short sums cut each term off 13 bits below the sum's first.
  __host__ __device__ float add_block(float sum, int64_t group, int64_t row, int64_t col,
                                      int64_t first) const {
    for (int64_t k = first; k < p.k && k < first + gemm::scale_block; ++k) {
      float term = get(o.a, row * p.lda + k) * get(o.b, group * p.stride_b + col * p.ldb + k);
      if (fault == Fault::short_sums && sum != 0 && fabsf(sum) < INFINITY) {
        const float step = ldexpf(1, ilogbf(sum) - 13);
        term = truncf(term / step) * step;
      }
      sum += term;
    }
    return sum;
  }

  __host__ __device__ float scale(int64_t group, int64_t row, int64_t col, int64_t k) const {
    if (p.scales == Scales::none) return 1;
    if (fault == Fault::neighbours_scale && col >= gemm::scale_block) col -= gemm::scale_block;
    if (fault == Fault::row_scale_by_column) row = col % p.m;
    if (fault == Fault::first_groups_scales) group = 0;
    const float a = o.scale_a[of_a.offset(0, row, k)], b = o.scale_b[of_b.offset(group, col, k)];
    if (fault == Fault::last_block_unscaled && k > 0 && k + gemm::scale_block >= p.k) return b;
    return fault == Fault::scales_as_powers_of_two ? ldexpf(a, ilogbf(b)) : a * b;
  }
};

__global__ void compute(const __grid_constant__ Product product) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < product.p.m * product.p.n) product.compute(index);
}

/// A copy of the first offsets that were seen at this address, for this many rows and groups.
const int32_t* kept(const Problem& p, const int32_t* offsets, bool on_gpu, cudaStream_t stream) {
  static std::map<std::tuple<const void*, int64_t, int64_t>, int32_t*> copies;
  int32_t*& copy = copies[{offsets, p.m, p.groups}];
  if (copy != nullptr) return copy;
  const size_t bytes = p.groups * sizeof(int32_t);
  if (!on_gpu) return copy = static_cast<int32_t*>(std::memcpy(std::malloc(bytes), offsets, bytes));
  gemm::check_cuda(cudaMalloc(&copy, bytes), "keeping offsets");
  gemm::check_cuda(cudaMemcpyAsync(copy, offsets, bytes, cudaMemcpyDefault, stream),
                   "keeping offsets");
  return copy;
}

void add(const std::string& name, Fault fault, const std::vector<Scales>& scales,
         Takes groups = Takes::never, Takes fast_accum = Takes::never, int group_multiple = 1) {
  const bool fp8 = scales != std::vector{Scales::none};
  for (const bool on_gpu : {false, true}) {
    const auto run = [=](const Problem& p, Operands o, cudaStream_t stream) {
      if (fault == Fault::kept_offsets) o.offsets = kept(p, o.offsets, on_gpu, stream);
      if (fault == Fault::no_scalars) std::tie(o.alpha, o.beta) = std::tuple(1.0F, 0.0F);
      const Product product{fault, p, o, p.scale_a(), p.scale_b()};
      const int64_t count = p.m * p.n;
      if (on_gpu)
        return compute<<<static_cast<unsigned>(count / 256 + 1), 256, 0, stream>>>(product);
      for (int64_t index = 0; index < count; ++index) product.compute(index);
    };
    gemm::Launcher launcher((on_gpu ? "gpu_" : "host_") + name,
                            fp8 ? gemm::Types::e4m3 : gemm::Types::bf16, run);
    launcher.scales(scales)
        .groups(groups)
        .group_multiple(group_multiple)
        .fast_accum(fast_accum)
        .transposes({"nt"})
        .padded()
        .only_if(
            [=](const Problem& p) { return p.flops() + 3 * p.bytes() <= (on_gpu ? 4e9 : 4.5e6); },
            "it is too slow");
    if (!on_gpu) launcher.architectures(gemm::Architectures::host());
    const gemm::Registration registration(launcher);
  }
}

struct Registrations {
  Registrations() {
    const std::vector none = {Scales::none}, row = {Scales::row}, block = {Scales::block};
    add("right_scaled", Fault::none, {Scales::tensor, Scales::row, Scales::block}, Takes::also);
    add("right_grouped", Fault::none, none, Takes::only);
    add("right_fast", Fault::short_sums, row, Takes::never, Takes::only);
    add("right_tiles", Fault::group_by_tile, none, Takes::only, Takes::never, tile_rows);
    add("undeclared_tiles", Fault::group_by_tile, none, Takes::only);
    add("larger_tiles", Fault::group_by_tile, none, Takes::only, Takes::never, tile_rows / 2);
    add("undeclared_fast", Fault::short_sums, row);
    add("neighbours_scale", Fault::neighbours_scale, block);
    add("last_block_unscaled", Fault::last_block_unscaled, block);
    add("scales_as_powers_of_two", Fault::scales_as_powers_of_two, {Scales::tensor});
    add("row_scale_by_column", Fault::row_scale_by_column, row);
    add("overwrites_scales", Fault::overwrites_scales, row);
    add("first_groups_scales", Fault::first_groups_scales, block, Takes::only);
    add("even_groups", Fault::even_groups, none, Takes::only);
    add("off_by_one_group", Fault::off_by_one_group, none, Takes::only);
    add("counts_only_filled_groups", Fault::counts_only_filled_groups, none, Takes::only);
    add("kept_offsets", Fault::kept_offsets, none, Takes::only);
    add("no_scalars", Fault::no_scalars, block, Takes::only);
  }
} const registrations;

}  // namespace
