// The product on the host, in host memory, summed in float64. It takes every problem, and lets a
// machine without a GPU go through verification, measurement and the gate.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "gemm/elements.hpp"
#include "reference/groups.hpp"
#include "reference/reference.hpp"

namespace gemm::reference {
namespace {

/// op(X) as a dense row-major matrix, each element times `scale(row, col)`.
template <class In, class Scale>
std::vector<double> unpack(const In* x, int64_t rows, int64_t cols, int64_t ld, bool transposed,
                           const Scale& scale) {
  std::vector<double> dense(static_cast<size_t>(rows * cols));
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; ++col) {
      dense[row * cols + col] =
          static_cast<float>(x[transposed ? col * ld + row : row * ld + col]) * scale(row, col);
    }
  }
  return dense;
}

void row_times_matrix(const double* row, const double* b, int64_t k, std::vector<double>& sums) {
  std::fill(sums.begin(), sums.end(), 0.0);
  for (int64_t i = 0; i < k; ++i) {
    const double factor = row[i];
    for (double& sum : sums) sum += factor * *b++;
  }
}

template <class In, class Out>
void multiply(const Problem& p, const Operands& o) {
  std::vector<double> sums(static_cast<size_t>(p.n));
  const ScaleGrid of_a = p.scale_a(), of_b = p.scale_b();
  for (int64_t batch = 0; batch < p.batch; ++batch) {
    const auto scale = [&](const float* scales, const ScaleGrid& grid, int64_t line, int64_t k) {
      return p.scales == Scales::none ? 1.0 : scales[grid.offset(batch, line, k)];
    };
    const auto a =
        unpack(static_cast<const In*>(o.a) + batch * p.stride_a, p.m, p.k, p.lda, p.trans_a,
               [&](int64_t row, int64_t k) { return scale(o.scale_a, of_a, row, k); });
    const auto b =
        unpack(static_cast<const In*>(o.b) + batch * p.stride_b, p.k, p.n, p.ldb, p.trans_b,
               [&](int64_t k, int64_t col) { return scale(o.scale_b, of_b, col, k); });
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
      constexpr auto product = multiply<decltype(input), decltype(output)>;
      if (p.groups == 0) return product(p, o);
      for (const Group& group : groups_in(p, o.offsets)) {
        const Part part = part_of(p, o, group);
        product(part.problem, part.operands);
      }
    });
  };
  return {{Candidate{"default", 0, 0, [run] { return Plan{run, {}}; }}}, {}};
}

const ForAllTypes registration("cpu_reference", Architectures::host(), offer);

}  // namespace
}  // namespace gemm::reference
