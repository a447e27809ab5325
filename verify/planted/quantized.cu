// Launchers of quantized formats, as a user registers them: right ones, and one for each fault.
// Each is there for the host and for the GPU. They decode by themselves, from docs/quantized.md.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <string>

#include "gemm/launcher.hpp"

namespace {

using gemm::Element;
using gemm::Operands;
using gemm::OutputType;
using gemm::Problem;
using gemm::Types;
using gemm::Weights;

enum class Fault {
  none,
  swapped_nibbles,
  zero_point_off_by_one,
  neighbours_scale,
  first_groups_zero_points,
  no_global_scale,
  lowest_code_is_zero,  // as if the range were symmetric
  saturating_sum,
  sum_in_fp32,
  wrapping_output,
};

struct Product {
  Fault fault;
  Problem p;
  Operands o;
  Element output;

  __host__ __device__ void compute(int64_t index) const {
    const int64_t row = index / p.n, col = index % p.n;
    int64_t group = 0;
    while (group < p.groups - 1 && o.offsets[group] <= row) ++group;
    double sum = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      sum += left(row, k) * right(group * p.n + col, k);
      if (fault == Fault::saturating_sum) sum = fmax(fmin(sum, 32767.0), -32768.0);
      if (fault == Fault::sum_in_fp32) sum = static_cast<float>(sum);
    }
    if (p.weights == Weights::nvfp4 && fault != Fault::no_global_scale) sum *= o.scale_b[group];
    const auto rounded = static_cast<float>(sum);
    if (output == Element::i32) {
      static_cast<int32_t*>(o.c)[index] = static_cast<int32_t>(sum);
    } else if (output == Element::e4m3) {
      const auto way = fault == Fault::wrapping_output ? __NV_NOSAT : __NV_SATFINITE;
      static_cast<uint8_t*>(o.c)[index] = __nv_cvt_float_to_fp8(rounded, way, __NV_E4M3);
    } else {
      static_cast<__nv_bfloat16*>(o.c)[index] = rounded;
    }
  }

 private:
  template <class T>
  __host__ __device__ static float at(const void* data, int64_t index) {
    return static_cast<float>(static_cast<const T*>(data)[index]);
  }

  __host__ __device__ double plain(const void* data, int64_t index) const {
    if (p.types == Types::int8) return at<int8_t>(data, index);
    return p.types == Types::e4m3 ? at<__nv_fp8_e4m3>(data, index) : at<__nv_bfloat16>(data, index);
  }

  __host__ __device__ double left(int64_t row, int64_t k) const {
    return plain(o.a, row * p.k + k);
  }

  /// Integers are dequantized to BF16, as real kernels do. `line` counts through the groups.
  __host__ __device__ double right(int64_t line, int64_t k) const {
    if (p.weights == Weights::none) return plain(o.b, line * p.k + k);
    const bool is_high = (k % 2 != 0) != (fault == Fault::swapped_nibbles);
    int code = static_cast<const uint8_t*>(o.b)[(line * p.k + k) / 2] >> (is_high ? 4 : 0) & 15;
    const int64_t size = p.weights == Weights::nvfp4   ? 16
                         : p.weights == Weights::mxfp4 ? 32
                         : p.weight_group > 0          ? p.weight_group
                                                       : p.k;
    const int64_t blocks = (p.k + size - 1) / size;
    if (fault == Fault::neighbours_scale && k >= size) k -= size;
    const int64_t block = line * blocks + k / size;
    if (p.weights == Weights::nvfp4) return e2m1(code) * at<__nv_fp8_e4m3>(o.block_scale_b, block);
    if (p.weights == Weights::mxfp4)
      return ldexp(e2m1(code), static_cast<const uint8_t*>(o.block_scale_b)[block] - 127);
    if (p.weights == Weights::int4) {
      code = code == 8 && fault == Fault::lowest_code_is_zero ? 0 : (code ^ 8) - 8;
    } else {
      code -=
          o.zero_points[fault == Fault::first_groups_zero_points ? block % (p.n * blocks) : block];
      code -= fault == Fault::zero_point_off_by_one ? 1 : 0;
    }
    const float weight = static_cast<float>(code) * at<__nv_bfloat16>(o.block_scale_b, block);
    return static_cast<float>(__nv_bfloat16(weight));
  }

  __host__ __device__ static double e2m1(int code) {
    const int exponent = code / 2 % 4;
    const double size = exponent == 0 ? code % 2 * 0.5 : ldexp(1 + code % 2 * 0.5, exponent - 1);
    return code >= 8 ? -size : size;
  }
};

__global__ void compute(const __grid_constant__ Product product) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < product.p.m * product.p.n) product.compute(index);
}

template <class Declare>
void add(const std::string& name, Fault fault, Types types, const Declare& declare) {
  for (const bool on_gpu : {false, true}) {
    const auto run = [=](const Problem& p, const Operands& o, cudaStream_t stream) {
      const Product product{fault, p, o, p.output()};
      const int64_t count = p.m * p.n;
      if (on_gpu)
        return compute<<<static_cast<unsigned>(count / 256 + 1), 256, 0, stream>>>(product);
      for (int64_t index = 0; index < count; ++index) product.compute(index);
    };
    gemm::Launcher launcher((on_gpu ? "gpu_" : "host_") + name, types, run);
    launcher.transposes({"nt"}).without_scalars().only_if(
        [=](const Problem& p) { return p.flops() + 3 * p.bytes() <= (on_gpu ? 1e9 : 4.5e6); },
        "it is too slow");
    declare(launcher);
    if (!on_gpu) launcher.architectures(gemm::Architectures::host());
    const gemm::Registration registration(launcher);
  }
}

struct Registrations {
  Registrations() {
    const auto with = [](Weights weights, gemm::Takes groups = gemm::Takes::never) {
      return [=](gemm::Launcher& launcher) { launcher.weights({weights}).groups(groups); };
    };
    const auto as_it_is = [](gemm::Launcher&) {};
    const auto to_fp8 = [](gemm::Launcher& launcher) { launcher.outputs({OutputType::e4m3}); };
    add("right_weights", Fault::none, Types::bf16, [](gemm::Launcher& launcher) {
      launcher
          .weights({Weights::int4, Weights::uint4, Weights::mxfp4, Weights::nvfp4},
                   {128, 32, gemm::per_channel})
          .groups(gemm::Takes::also);
    });
    add("right_int8", Fault::none, Types::int8, as_it_is);
    add("right_fp8_output", Fault::none, Types::e4m3, to_fp8);
    add("swapped_nibbles", Fault::swapped_nibbles, Types::bf16, with(Weights::mxfp4));
    add("zero_point_off_by_one", Fault::zero_point_off_by_one, Types::bf16, with(Weights::uint4));
    add("neighbours_scale", Fault::neighbours_scale, Types::bf16, with(Weights::int4));
    add("first_groups_zero_points", Fault::first_groups_zero_points, Types::bf16,
        with(Weights::uint4, gemm::Takes::only));
    add("no_global_scale", Fault::no_global_scale, Types::bf16, with(Weights::nvfp4));
    add("lowest_code_is_zero", Fault::lowest_code_is_zero, Types::bf16, with(Weights::int4));
    add("saturating_sum", Fault::saturating_sum, Types::int8, as_it_is);
    add("sum_in_fp32", Fault::sum_in_fp32, Types::int8, as_it_is);
    add("wrapping_output", Fault::wrapping_output, Types::e4m3, to_fp8);
  }
} const registrations;

}  // namespace
