// Kernels as the release let users write them. The file must compile against its headers and
// today's.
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

}  // namespace
