// An operand's block holds a gap that sets its alignment, a guard band, the operand, and another.
#include "oracle/placement.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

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

/// In row-major terms. What only comes with the matrices is fully aligned.
std::vector<std::pair<Role, Storage>> storages_of(const TrialSpec& spec) {
  std::vector<std::pair<Role, Storage>> all;
  for (const Operand& operand : operands_of(as_row_major(spec.problem))) {
    if (operand.role == Role::d && spec.in_place) continue;
    Storage s = operand.storage();
    if (operand.role > Role::bias) s.alignment = Problem::max_alignment;
    // cuBLASLt may read the padding after the last scales too.
    if (is_fp32_scales(operand.role) && spec.problem.scales == Scales::block)
      s.ld = std::max<int64_t>(1, s.cols = (s.cols + 3) / 4 * 4);
    all.emplace_back(operand.role, s);
  }
  if (spec.problem.weights != Weights::none)
    all.emplace_back(Role::packed_weights, spec.problem.packed_weights());
  return all;
}

double set_bytes(const TrialSpec& spec) {
  double bytes = count_lines(spec) * sizeof(LineUpdate);
  for (const auto& [role, storage] : storages_of(spec))
    bytes += BlockLayout(storage, spec.guard_bands).bytes();
  return bytes;
}

size_t saturated(double bytes) { return bytes < 0x1p63 ? static_cast<size_t>(bytes) : SIZE_MAX; }

}  // namespace

Placement::Placement(const TrialSpec& spec, Backend& backend) {
  for (const auto& [role, storage] : storages_of(spec)) {
    at(role) = place(storage, spec.guard_bands, backend);
    if (role != Role::packed_weights) roles.push_back(role);
  }
  if (at(Role::d).data == nullptr) at(Role::d) = at(Role::c);
  if (count_lines(spec) == 0) return;
  blocks_.push_back(backend.allocate(saturated(count_lines(spec) * sizeof(LineUpdate)), false));
  updates = static_cast<LineUpdate*>(blocks_.back().get());
}

Matrix Placement::place(const Storage& storage, bool guard_bands, Backend& backend) {
  BlockLayout layout(storage, guard_bands);
  blocks_.push_back(backend.allocate(saturated(layout.bytes()), !guard_bands));
  layout.matrix.data = static_cast<char*>(blocks_.back().get()) + layout.lead_bytes;
  return layout.matrix;
}

Operands Placement::addresses() const {
  Operands operands;
  for (const Role role : all_roles) set_address(operands, role, (*this)[role].data);
  return operands;
}

void Placement::add_dequantized(const Problem& problem, Backend& backend) {
  const Problem p = as_row_major(problem);
  for (const Role role : {Role::a, Role::b}) {
    const Storage storage = role == Role::a ? p.a() : p.b();
    Matrix& matrix = dequantized.at(static_cast<size_t>(role));
    if (matrix.data == nullptr && storage.element != at(role).storage.element)
      matrix = place(storage, true, backend);
  }
}

void Placement::reinterpret(const Problem& from, const Problem& to) {
  if (from.column_major != to.column_major) std::swap(at(Role::a), at(Role::b));
  const Problem p = as_row_major(to);
  for (const auto& [role, storage] :
       {std::pair(Role::a, p.a()), {Role::b, p.b()}, {Role::c, p.c()}, {Role::d, p.d()}})
    at(role) = {at(role).data, storage, at(role).guard};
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
  Lines a{input_a(p, operands.addresses()), p.m, p.a().batch, norms};
  Lines b{input_b(p, operands.addresses()), p.n, p.b().batch, norms + a.all()};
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
  problem.align_a = alignment(problem.a().element);
  problem.align_b = alignment(problem.b().element);
  problem.align_c = alignment(problem.output());
  return problem;
}

}  // namespace gemm::oracle
