// An operand's block holds a gap that sets its alignment, a guard band, the operand, and another.
#include "oracle/placement.hpp"

#include <algorithm>
#include <cstdint>

namespace gemm::oracle {
namespace {

struct BlockLayout {
  Matrix matrix;
  int64_t lead_bytes;

  BlockLayout(const Storage& storage, bool guard_bands) : matrix(nullptr, storage) {
    constexpr int64_t page = 4096;
    constexpr int64_t widest_guard = int64_t{1} << 20;
    // Two rows and more, so that a row too many lands in it.
    const int64_t two_rows = 2 * std::min(storage.ld, widest_guard) * matrix.element_bytes;
    const int64_t guard_bytes =
        guard_bands ? std::min(two_rows / page * page + page, widest_guard) : 0;
    matrix.guard = guard_bytes / matrix.element_bytes;
    lead_bytes = guard_bytes + storage.alignment % Problem::max_alignment;
  }

  /// As a double, which no shape overflows.
  double bytes() const {
    const double rest = static_cast<double>(matrix.span) + static_cast<double>(matrix.guard);
    return std::max(static_cast<double>(lead_bytes) + rest * matrix.element_bytes, 1.0);
  }
};

/// The rows of op(A) and the columns of op(B); 0 when BLAS leaves A and B out.
double count_lines(const TrialSpec& spec) {
  const Problem& p = spec.problem;
  if (spec.alpha == 0 || p.m == 0 || p.n == 0 || p.k == 0) return 0;
  return static_cast<double>(p.m) * static_cast<double>(p.a().batch) +
         static_cast<double>(p.n) * static_cast<double>(p.b().batch);
}

double reference_bytes(const TrialSpec& spec) {
  if (count_lines(spec) == 0) return 0;
  const Problem& p = spec.problem;
  const double elements =
      static_cast<double>(p.m) * static_cast<double>(p.n) * static_cast<double>(p.batch);
  return (elements + count_lines(spec)) * sizeof(double);
}

bool needs_own_d(const TrialSpec& spec) { return spec.problem.has_d() && !spec.in_place; }
bool needs_bias(const TrialSpec& spec) { return facts_of(spec.problem.epilogue).has_bias; }

Storage words(int64_t count) {
  return {Element::f32, 1, count, count, 1, 0, Problem::max_alignment};
}

/// cuBLASLt may read the padding after the last scales too.
Storage scale_words(const ScaleGrid& grid) {
  return words(grid.lines_log2 != 0 ? (grid.span() + 3) / 4 * 4 : grid.span());
}

double set_bytes(const TrialSpec& spec) {
  const Problem& p = spec.problem;
  const auto block = [&](const Storage& s) { return BlockLayout(s, spec.guard_bands).bytes(); };
  return count_lines(spec) * sizeof(LineUpdate) + block(p.a()) + block(p.b()) + block(p.c()) +
         (needs_own_d(spec) ? block(p.d()) : 0) + (needs_bias(spec) ? block(p.bias()) : 0) +
         (p.scales != Scales::none
              ? block(scale_words(p.scale_a())) + block(scale_words(p.scale_b()))
              : 0) +
         (p.groups != 0 ? block(words(p.groups)) : 0);
}

size_t saturated(double bytes) { return bytes < 0x1p63 ? static_cast<size_t>(bytes) : SIZE_MAX; }

Lines lines_of(const Matrix& matrix, int64_t count, bool k_is_contiguous, double* norms,
               const Matrix& scales, const ScaleGrid& grid) {
  const int64_t ld = matrix.storage.ld;
  return {matrix,
          count,
          k_is_contiguous ? ld : 1,
          k_is_contiguous ? 1 : ld,
          norms,
          static_cast<const float*>(scales.data),
          grid};
}

}  // namespace

Placement::Placement(const TrialSpec& spec, Backend& backend) {
  const Problem p = as_row_major(spec.problem);
  const auto place = [&](const Storage& storage) {
    BlockLayout layout(storage, spec.guard_bands);
    blocks_.push_back(backend.allocate(saturated(layout.bytes()), !spec.guard_bands));
    layout.matrix.data = static_cast<char*>(blocks_.back().get()) + layout.lead_bytes;
    return layout.matrix;
  };
  a = place(p.a());
  b = place(p.b());
  c = place(p.c());
  d = needs_own_d(spec) ? place(p.d()) : c;
  if (needs_bias(spec)) bias = place(p.bias());
  if (p.scales != Scales::none) {
    scale_a = place(scale_words(p.scale_a()));
    scale_b = place(scale_words(p.scale_b()));
  }
  if (p.groups != 0) offsets = place(words(p.groups));
  if (count_lines(spec) == 0) return;
  blocks_.push_back(backend.allocate(saturated(count_lines(spec) * sizeof(LineUpdate)), false));
  updates = static_cast<LineUpdate*>(blocks_.back().get());
}

void Placement::reinterpret(const Problem& from, const Problem& to) {
  if (from.column_major != to.column_major) std::swap(a, b);
  const Problem p = as_row_major(to);
  a = {a.data, p.a(), a.guard};
  b = {b.data, p.b(), b.guard};
  c = {c.data, p.c(), c.guard};
  d = {d.data, p.d(), d.guard};
}

std::shared_ptr<void> allocate_reference(const TrialSpec& spec, Backend& backend) {
  if (reference_bytes(spec) == 0) return nullptr;
  return backend.allocate(saturated(reference_bytes(spec)), false);
}

Reference reference_of(const Problem& problem, const Placement& operands, const Groups& groups,
                       void* memory) {
  if (memory == nullptr) return {};
  const Problem p = as_row_major(problem);
  auto* product = static_cast<double*>(memory);
  double* norms = product + p.m * p.n * p.batch;
  Lines a = lines_of(operands.a, p.m, !p.trans_a, norms, operands.scale_a, p.scale_a());
  Lines b = lines_of(operands.b, p.n, p.trans_b, norms + a.all(), operands.scale_b, p.scale_b());
  (p.weights_in_a ? b : a).ends = groups.ends();
  (p.weights_in_a ? b : a).owners = groups.owners();
  return {a, b, p.k, p.batch, product, p.groups};
}

size_t memory_of_a_set(const TrialSpec& spec) { return saturated(set_bytes(spec)); }

size_t memory_needed(const TrialSpec& spec) {
  return spec.operation != nullptr ? 0 : saturated(reference_bytes(spec) + set_bytes(spec));
}

Problem with_offset(Problem problem, int64_t elements) {
  const auto alignment = [elements](Element element) {
    const int bytes = static_cast<int>(elements % Problem::max_alignment) * size_of(element) %
                      Problem::max_alignment;
    return bytes == 0 ? Problem::max_alignment : bytes & -bytes;
  };
  problem.align_a = problem.align_b = alignment(input_element(problem.types));
  problem.align_c = alignment(output_element(problem.types));
  return problem;
}

}  // namespace gemm::oracle
