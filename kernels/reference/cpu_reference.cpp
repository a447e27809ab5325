// The product on the host, in host memory, summed in float64. It takes every problem, and lets a
// machine without a GPU go through verification, measurement and the gate.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/fusion.cuh"
#include "gemm/input.hpp"
#include "reference/groups.hpp"
#include "reference/reference.hpp"

namespace gemm::reference {
namespace {

/// Some lines of one matrix of an input.
struct Lines {
  int64_t first, count;
};

/// The product of some rows of op(A) and some columns of op(B), which is dense and row-major.
std::vector<double> sums_of(const Problem& p, const Operands& o, int64_t matrix, Lines rows,
                            Lines cols) {
  const Input a = input_a(p, o), b = input_b(p, o);
  std::vector<double> of_b, sums(static_cast<size_t>(rows.count * cols.count));
  of_b.reserve(static_cast<size_t>(p.k * cols.count));
  for (int64_t k = 0; k < p.k; ++k) {
    for (int64_t col = 0; col < cols.count; ++col)
      of_b.push_back(b.value<double>(matrix, cols.first + col, k));
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    double* const line = &sums[row * cols.count];
    for (int64_t k = 0; k < p.k; ++k) {
      const auto factor = a.value<double>(matrix, rows.first + row, k);
      const double* const terms = &of_b[k * cols.count];
      for (int64_t col = 0; col < cols.count; ++col) line[col] += factor * terms[col];
    }
  }
  return sums;
}

template <class Out>
void multiply(const Problem& p, const Operands& o, int64_t matrix, Lines rows, Lines cols) {
  const std::vector<double> sums = sums_of(p, o, matrix, rows, cols);
  const int64_t batch = p.groups != 0 ? 0 : matrix;
  const Fusion<Out> fusion = make_fusion<Out>(p, o);
  const Strided<Out> d{static_cast<Out*>(p.has_d() ? o.d : o.c), p.d().ld, p.d().stride};
  const auto finished = [&](int64_t row, int64_t col) {
    float sum[] = {static_cast<float>(o.alpha * sums[row * cols.count + col])};
    fusion.add_to(sum, o.beta, batch, rows.first + row, cols.first + col);
    return sum[0];
  };
  const int down = fusion.gated && fusion.on_rows ? 1 : 0;
  const int right = fusion.gated && !fusion.on_rows ? 1 : 0;
  for (int64_t row = 0; row < rows.count; row += 1 + down) {
    for (int64_t col = 0; col < cols.count; col += 1 + right) {
      Out& out = *d.at(batch, (rows.first + row) >> down, (cols.first + col) >> right);
      if constexpr (std::is_integral_v<Out>) {
        out = static_cast<Out>(static_cast<int64_t>(sums[row * cols.count + col]) +
                               (o.beta != 0 ? out : 0));
      } else {
        const float next = fusion.gated ? finished(row + down, col + right) : 0;
        out = static_cast<Out>(activate<float>(p.epilogue, finished(row, col), next));
      }
    }
  }
}

template <class Out>
void multiply_all(const Problem& p, const Operands& o) {
  const Lines rows{0, p.m}, cols{0, p.n};
  for (int64_t batch = 0; p.groups == 0 && batch < p.batch; ++batch)
    multiply<Out>(p, o, batch, rows, cols);
  for (const Group& group : groups_in(p, o.offsets)) {
    const Lines own{group.first, group.size};
    multiply<Out>(p, o, group.index, p.weights_in_a ? rows : own, p.weights_in_a ? own : cols);
  }
}

Offer offer(const Problem& p, const Device& /*device*/) {
  const auto run = [p](const Operands& o, const Queue&) {
    if (p.output() == Element::i32) return multiply_all<int32_t>(p, o);
    with_output_type(p.output(), [&](auto out) { multiply_all<decltype(out)>(p, o); });
  };
  return {{Candidate{"default", 0, 0, [run] { return Plan{run, {}}; }}}, {}};
}

const ForAllTypes registration("cpu_reference", Architectures::host(), offer);

}  // namespace
}  // namespace gemm::reference
