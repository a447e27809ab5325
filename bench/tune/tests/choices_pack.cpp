// Host kernels with several configurations, for testing gemm_tune without a GPU.
#include <chrono>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "gemm/kernel.hpp"

namespace {

using namespace gemm;

void multiply(const Problem& p, const Operands& o) {
  for (int64_t index = 0; index < p.m * p.n; ++index) {
    float sum = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      sum += static_cast<const float*>(o.a)[index / p.n * p.lda + k] *
             static_cast<const float*>(o.b)[k * p.ldb + index % p.n];
    }
    float& c = static_cast<float*>(o.c)[index / p.n * p.ldc + index % p.n];
    c = o.alpha * sum + (o.beta != 0 ? o.beta * c : 0);
  }
}

void spin(std::chrono::milliseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Each configuration does what its name says. The estimates follow the order given.
Kernel kernel_with(const char* name, const std::vector<std::string>& configs) {
  return {{name, Types::f32, Architectures::host()}, [configs](const Problem& p, const Device&) {
            Offer offer;
            for (const std::string& config : configs) {
              const auto run = [p, config, launches = 0, last = 0.0F](const Operands& o,
                                                                      const Queue&) mutable {
                if (config == "crashes") std::raise(SIGSEGV);
                if (config == "slow") spin(std::chrono::milliseconds(20));
                const float first = *static_cast<const float*>(o.a);
                if (config == "remembers" && std::exchange(last, first) == first) return;
                if (config == "tires" && ++launches > 6) return;
                if (config != "wrong") multiply(p, o);
              };
              const auto cost_us = static_cast<double>(offer.candidates.size() + 1);
              offer.candidates.push_back({config, cost_us, 0, [run] { return Plan{run, {}}; }});
            }
            return offer;
          }};
}

const Registration sound(kernel_with("sound", {"slow", "fast"}));
const Registration cheats(kernel_with("cheats", {"remembers", "tires", "slow"}));
const Registration flawed(kernel_with("flawed", {"wrong", "crashes", "slow", "fast"}));

}  // namespace
