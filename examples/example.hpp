// What the examples share: inputs, the product on the CPU, and the way they end.
#pragma once

#include <cstdio>
#include <gemm/error.hpp>
#include <vector>

/// Small whole numbers, whose products every type holds exactly.
inline std::vector<float> sample_matrix(int rows, int cols) {
  std::vector<float> values(static_cast<size_t>(rows) * cols);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 5 % 7) - 3;
  return values;
}

inline std::vector<float> cpu_product(const std::vector<float>& a, const std::vector<float>& b,
                                      int m, int n, int k) {
  std::vector<float> c(static_cast<size_t>(m) * n);
  for (int row = 0; row < m; ++row) {
    for (int col = 0; col < n; ++col) {
      for (int i = 0; i < k; ++i) c[row * n + col] += a[row * k + i] * b[i * n + col];
    }
  }
  return c;
}

/// Runs an example that returns whether its result is right. Exit code 4 means there is no GPU.
inline int run_example(bool (*example)()) try {
  const bool right = example();
  std::puts(right ? "The result equals the CPU's." : "The result differs from the CPU's.");
  return right ? 0 : 1;
} catch (const gemm::Error& error) {
  std::fprintf(stderr, "%s: %s\n", gemm_status_name(error.status()), error.what());
  return error.status() == GEMM_NO_DEVICE ? 4 : 1;
}
