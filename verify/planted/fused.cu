// Launchers with epilogues, as a user registers them: right ones, and one for each fault. Each is
// there for the host and for the GPU.
#include <cuda_bf16.h>

#include <cmath>
#include <string>
#include <vector>

#include "gemm/launcher.hpp"

namespace {

using gemm::Epilogue;
using gemm::Operands;
using gemm::Problem;

enum class Fault {
  none,
  bias_by_row,
  no_activation,
  relu_for_gelu,
  other_gelu,
  swapped_halves,
  split_halves,  // pairs column j with j + N / 2
  bias_times_alpha,
  adds_c_last,
  reads_c_at_beta_0,
  overwrites_c,
  overwrites_bias,
  ignores_ldd,
};

template <class T>
struct Fused {
  Fault fault;
  Problem p;
  Operands o;
  int64_t cols;  // of D

  __host__ __device__ void compute(int64_t index) const {
    const int64_t row = index / cols, col = index % cols;
    const T result(p.epilogue == Epilogue::swiglu ? gated(row, col) : biased(row, col));
    static_cast<T*>(o.d)[row * (fault == Fault::ignores_ldd ? cols : p.ldd) + col] = result;
    if (fault == Fault::overwrites_c) static_cast<T*>(o.c)[row * p.ldc + col] = result;
    if (fault == Fault::overwrites_bias && index == p.m * cols - 1) {
      static_cast<T*>(const_cast<void*>(o.bias))[col] = T(100);
    }
  }

 private:
  __host__ __device__ static float get(const void* data, int64_t offset) {
    return static_cast<float>(static_cast<const T*>(data)[offset]);
  }

  __host__ __device__ static float silu(float x) { return x / (1 + expf(-x)); }

  __host__ __device__ float addend(int64_t row, int64_t col) const {
    const bool reads = o.beta != 0 || fault == Fault::reads_c_at_beta_0;
    return reads ? o.beta * get(o.c, row * p.ldc + col) : 0;
  }

  __host__ __device__ float product(int64_t row, int64_t col) const {
    float sum = 0;
    for (int64_t i = 0; i < p.k; ++i) sum += get(o.a, row * p.lda + i) * get(o.b, i * p.ldb + col);
    return o.alpha * sum + (fault == Fault::adds_c_last ? 0 : addend(row, col));
  }

  __host__ __device__ float gated(int64_t row, int64_t col) const {
    if (fault == Fault::split_halves) return silu(product(row, col)) * product(row, col + cols);
    const int64_t gate = 2 * col + (fault == Fault::swapped_halves ? 1 : 0);
    return silu(product(row, gate)) * product(row, gate ^ 1);
  }

  __host__ __device__ float biased(int64_t row, int64_t col) const {
    const float bias = get(o.bias, fault == Fault::bias_by_row ? row % cols : col);
    const float x = product(row, col) + (fault == Fault::bias_times_alpha ? o.alpha : 1) * bias;
    return activated(x) + (fault == Fault::adds_c_last ? addend(row, col) : 0);
  }

  __host__ __device__ float activated(float x) const {
    if (p.epilogue == Epilogue::bias || fault == Fault::no_activation) return x;
    if (p.epilogue == Epilogue::bias_relu || fault == Fault::relu_for_gelu) return fmaxf(x, 0);
    if (p.epilogue == Epilogue::bias_silu) return silu(x);
    if ((p.epilogue == Epilogue::bias_gelu_erf) != (fault == Fault::other_gelu))
      return x / 2 * (1 + erff(x * 0.70710678F));
    return x / 2 * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x)));
  }
};

template <class T>
__global__ void compute(const __grid_constant__ Fused<T> fused) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < fused.p.m * fused.cols) fused.compute(index);
}

template <class T = __nv_bfloat16>
void add(const std::string& name, Fault fault, const std::vector<Epilogue>& epilogues) {
  const gemm::Types types = sizeof(T) == 2 ? gemm::Types::bf16 : gemm::Types::f32;
  for (const bool on_gpu : {false, true}) {
    const auto run = [=](const Problem& p, const Operands& o, cudaStream_t stream) {
      const Fused<T> fused{fault, p, o, p.d().cols};
      const int64_t count = p.m * fused.cols;
      if (on_gpu) return compute<<<static_cast<unsigned>(count / 256 + 1), 256, 0, stream>>>(fused);
      for (int64_t index = 0; index < count; ++index) fused.compute(index);
    };
    gemm::Launcher launcher((on_gpu ? "gpu_" : "host_") + name, types, run);
    launcher.epilogues(epilogues).padded().only_if(
        [=](const Problem& p) { return p.flops() <= (on_gpu ? 1e9 : 2e6); }, "it is too slow");
    if (!on_gpu) launcher.architectures(gemm::Architectures::host());
    const gemm::Registration registration(launcher);
  }
}

struct Registrations {
  Registrations() {
    const std::vector all = {Epilogue::bias,          Epilogue::bias_relu, Epilogue::bias_gelu,
                             Epilogue::bias_gelu_erf, Epilogue::bias_silu, Epilogue::swiglu};
    add("right", Fault::none, all);
    add<float>("right", Fault::none, all);
    add("right_swiglu", Fault::none, {Epilogue::swiglu});
    add("bias_by_row", Fault::bias_by_row, {Epilogue::bias});
    add("no_activation", Fault::no_activation, {Epilogue::bias, Epilogue::bias_silu});
    add("relu_for_gelu", Fault::relu_for_gelu, {Epilogue::bias_gelu});
    add<float>("gelu_by_erf", Fault::other_gelu, {Epilogue::bias_gelu});
    add<float>("gelu_by_tanh", Fault::other_gelu, {Epilogue::bias_gelu_erf});
    add("swapped_halves", Fault::swapped_halves, {Epilogue::swiglu});
    add("split_halves", Fault::split_halves, {Epilogue::swiglu});
    add("bias_times_alpha", Fault::bias_times_alpha, {Epilogue::bias});
    add("adds_c_last", Fault::adds_c_last, {Epilogue::bias_relu});
    add("reads_c_at_beta_0", Fault::reads_c_at_beta_0, {Epilogue::bias_relu});
    add("overwrites_c", Fault::overwrites_c, {Epilogue::bias});
    add("overwrites_bias", Fault::overwrites_bias, {Epilogue::bias});
    add("ignores_ldd", Fault::ignores_ldd, {Epilogue::swiglu});
  }
} const registrations;

}  // namespace
