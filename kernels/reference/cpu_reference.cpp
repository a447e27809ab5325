// The product on the host, in host memory, summed in float64. It takes every problem, and lets a
// machine without a GPU go through verification, measurement and the gate.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "gemm/elements.hpp"
#include "reference/reference.hpp"

namespace gemm::reference {
namespace {

/// op(X) as a dense row-major matrix.
template <class In>
std::vector<float> unpack(const In* x, int64_t rows, int64_t cols, int64_t ld, bool transposed) {
  std::vector<float> dense(static_cast<size_t>(rows * cols));
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; ++col) {
      dense[row * cols + col] = static_cast<float>(x[transposed ? col * ld + row : row * ld + col]);
    }
  }
  return dense;
}

void row_times_matrix(const float* row, const float* b, int64_t k, std::vector<double>& sums) {
  std::fill(sums.begin(), sums.end(), 0.0);
  for (int64_t i = 0; i < k; ++i) {
    const double factor = row[i];
    for (double& sum : sums) sum += factor * *b++;
  }
}

template <class In, class Out>
void multiply(const Problem& p, const Operands& o) {
  std::vector<double> sums(static_cast<size_t>(p.n));
  for (int64_t batch = 0; batch < p.batch; ++batch) {
    const auto a =
        unpack(static_cast<const In*>(o.a) + batch * p.stride_a, p.m, p.k, p.lda, p.trans_a);
    const auto b =
        unpack(static_cast<const In*>(o.b) + batch * p.stride_b, p.k, p.n, p.ldb, p.trans_b);
    for (int64_t row = 0; row < p.m; ++row) {
      row_times_matrix(&a[row * p.k], b.data(), p.k, sums);
      Out* c = static_cast<Out*>(o.c) + batch * p.stride_c + row * p.ldc;
      for (int64_t col = 0; col < p.n; ++col) {
        const double old = o.beta != 0 ? static_cast<float>(c[col]) : 0;
        c[col] = static_cast<Out>(static_cast<float>(o.alpha * sums[col] + o.beta * old));
      }
    }
  }
}

Offer offer(const Problem& p, const Device& /*device*/) {
  if (p.has_d()) {
    Offer fused = then_epilogue(offer(product_of(p), {}), p, {});
    add_direct(fused, p, {});
    return fused;
  }
  const auto run = [p](const Operands& o, const Queue&) {
    with_elements(p.types, [&](auto input, auto output) {
      multiply<decltype(input), decltype(output)>(p, o);
    });
  };
  return {{Candidate{"default", 0, 0, [run] { return Plan{run, {}}; }}}, {}};
}

const ForAllTypes registration("cpu_reference", Architectures::host(), offer);

}  // namespace
}  // namespace gemm::reference
