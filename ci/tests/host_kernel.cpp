// A host kernel that takes a known time, so that the scripts can be tested without a GPU.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <gemm/launcher.hpp>

namespace {

constexpr int usual_microseconds = 500;

/// TEST_SLOW=always, or the name of a file that slows the one process that finds it.
bool is_slow() {
  const char* setting = std::getenv("TEST_SLOW");
  return setting != nullptr && (std::string(setting) == "always" || std::remove(setting) == 0);
}

void timed_sgemm(int m, int n, int k, float alpha, const float* a, const float* b, float beta,
                 float* c) {
  static const std::chrono::microseconds duration(usual_microseconds * (is_slow() ? 4 : 1));
  const auto end = std::chrono::steady_clock::now() + duration;
  for (int i = 0; i < m * n; ++i) {
    double sum = 0;
    for (int p = 0; p < k; ++p) sum += static_cast<double>(a[i / n * k + p]) * b[p * n + i % n];
    c[i] = static_cast<float>(alpha * sum + (beta == 0 ? 0 : static_cast<double>(beta) * c[i]));
  }
  if (std::getenv("TEST_WRONG") != nullptr) c[0] += 1;
  while (std::chrono::steady_clock::now() < end) {
  }
}

const gemm::Registration registration(gemm::Launcher("timed", gemm::Types::f32, timed_sgemm)
                                          .architectures(gemm::Architectures::host()));

}  // namespace
