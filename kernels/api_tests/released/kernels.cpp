// Kernels as the docs of release 2f535f2 and earlier showed them. Never adapt them to a change.
#include <cuda_fp16.h>

#include "gemm/launcher.hpp"

namespace {

void multiply(int m, int n, int k, float alpha, const float* a, const float* b, float beta,
              float* c) {
  for (int i = 0; i < m * n; ++i) {
    c[i] = beta == 0 ? 0 : beta * c[i];
    for (int p = 0; p < k; ++p) c[i] += alpha * a[i / n * k + p] * b[p * n + i % n];
  }
}

const gemm::Registration launcher(gemm::Launcher("released", gemm::Types::f32, multiply)
                                      .multiples(1, 1, 1)
                                      .alignment(4)
                                      .transposes({"nn"})
                                      .only_if([](const gemm::Problem& p) { return p.k < 100; },
                                               "K must be below 100")
                                      .default_stream()
                                      .architectures(gemm::Architectures::host()));

gemm::Offer offer(const gemm::Problem& p, const gemm::Device& device) {
  if (p.trans_a || p.trans_b) return gemm::decline("it takes no transposes on " + device.name);
  const auto run = [p](const gemm::Operands& o, const gemm::Queue&) {
    multiply(static_cast<int>(p.m), static_cast<int>(p.n), static_cast<int>(p.k), o.alpha,
             static_cast<const float*>(o.a), static_cast<const float*>(o.b), o.beta,
             static_cast<float*>(o.c));
  };
  return {{gemm::Candidate{"default", 1, 0, [run] { return gemm::Plan{run, {}}; }}}, {}};
}

const gemm::Registration kernel({{"with_offer", gemm::Types::f32, gemm::Architectures::host(), 0,
                                  false, false, false, false},
                                 offer});

// Each of these stands for a user's function, and writes the last of its sizes to its output.
template <class... Sizes>
void note(void* output, Sizes... sizes) {
  ((*static_cast<int64_t*>(output) = static_cast<int64_t>(sizes)), ...);
}

constexpr gemm::Architectures host = gemm::Architectures::host();

const gemm::Registration half_registration(
    gemm::Launcher("my_hgemm", gemm::Types::f16,
                   [](const gemm::Problem& p, const gemm::Operands& o, cudaStream_t /*stream*/) {
                     note(static_cast<half*>(o.c), p.m, p.n, p.k, o.alpha, o.beta, p.lda, p.ldb,
                          p.ldc);
                   })
        .padded()
        .architectures(host));

const gemm::Registration fused_registration(
    gemm::Launcher("my_mlp", gemm::Types::bf16,
                   [](const gemm::Problem& p, const gemm::Operands& o, cudaStream_t /*stream*/) {
                     note(o.d, o.bias != nullptr && p.epilogue == gemm::Epilogue::bias_gelu);
                   })
        .epilogues({gemm::Epilogue::bias_gelu})
        .transposes({"nt"})
        .without_scalars()
        .architectures(host));

const gemm::Registration scaled_registration(
    gemm::Launcher("my_fp8", gemm::Types::e4m3,
                   [](const gemm::Problem& p, const gemm::Operands& o, cudaStream_t /*stream*/) {
                     const float* scale_a = o.scale_a;
                     note(o.c, p.fast_accum, o.scale_b[0], scale_a[p.scale_a().offset(0, 1, 0)]);
                   })
        .scales({gemm::Scales::block})
        .fast_accum(gemm::Takes::also)
        .transposes({"nt"})
        .without_scalars()
        .architectures(host));

const gemm::Registration grouped_registration(
    gemm::Launcher("my_moe", gemm::Types::bf16,
                   [](const gemm::Problem& p, const gemm::Operands& o, cudaStream_t /*stream*/) {
                     note(o.c, o.offsets[p.groups - 1]);
                   })
        .groups()
        .transposes({"nt"})
        .without_scalars()
        .architectures(host));

}  // namespace
