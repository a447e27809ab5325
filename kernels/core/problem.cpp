#include "gemm/problem.hpp"

#include <algorithm>
#include <climits>
#include <tuple>
#include <utility>

#include "gemm/operand_list.hpp"
#include "weights/layout.hpp"

namespace gemm {
namespace {

bool has_direction(Epilogue epilogue) {
  return facts_of(epilogue).has_bias || facts_of(epilogue).gated;
}

bool has_weights(const Problem& p) {
  return p.groups != 0 || p.scales == Scales::block || p.weights != Weights::none;
}

Format format_of(const Problem& p, bool is_a) {
  const bool is_weights = p.weights != Weights::none && is_a == p.weights_in_a;
  Format format = is_weights ? facts_of(p.weights).format : facts_of(p.types).input;
  if (!format.has_own_scales()) format.scales = p.scales;
  if (format.block == Format::by_weight_group)
    format.block = p.weight_group > 0 ? static_cast<int>(p.weight_group) : INT_MAX;
  return format;
}

/// One of an operand for each product of a batch, or of the weights for each group.
int64_t matrices_of(const Problem& p, bool is_a) {
  return p.groups > 0 && is_a == p.weights_in_a ? p.groups : p.batch;
}

int64_t blocks_in(int64_t size, int64_t block = scale_block) {
  return size / block + (size % block > 0 ? 1 : 0);
}

Storage input(const Problem& p, bool is_a) {
  const Element element = format_of(p, is_a).element;
  const int64_t lines = is_a ? p.m : p.n, depth = blocks_in(p.k, codes_in(element));
  const bool along_k = p.k_is_contiguous(is_a);
  return {element,
          along_k ? lines : depth,
          along_k ? depth : lines,
          is_a ? p.lda : p.ldb,
          matrices_of(p, is_a),
          is_a ? p.stride_a : p.stride_b,
          is_a ? p.align_a : p.align_b};
}

Storage blocks(const Problem& p, bool is_a, std::optional<Element> of = {}) {
  const Format format = format_of(p, is_a);
  const Element element = of.value_or(format.block_scale.value_or(input_element(p.types)));
  const Storage codes = input(p, is_a);
  const int64_t lines = is_a ? p.m : p.n;
  const int64_t depth = format.block == 0         ? 0
                        : format.block == INT_MAX ? 1
                                                  : blocks_in(p.k, format.block);
  const bool are_shared = codes.batch <= 1 || codes.stride == 0;
  return {element,         lines,
          depth,           std::max<int64_t>(1, depth),
          codes.batch,     are_shared ? 0 : lines * depth,
          size_of(element)};
}

ScaleGrid scale_grid(const Problem& p, bool is_a) {
  const Scales scales = format_of(p, is_a).scales;
  if (scales == Scales::none) return {};
  ScaleGrid grid{is_a ? p.m : p.n, 1, matrices_of(p, is_a), 0,
                 is_a ? p.scale_a_steps : p.scale_b_steps};
  if (scales == Scales::tensor) grid.lines = 1;
  if (scales == Scales::block) grid.depth = blocks_in(p.k);
  if (scales == Scales::block && is_a == p.weights_in_a) {
    grid.lines = blocks_in(grid.lines);
    grid.lines_log2 = scale_block_log2;
  }
  if (grid.lines <= 1) grid.steps.line = 0;
  if (grid.depth <= 1) grid.steps.k = 0;
  if (grid.matrices <= 1) grid.steps.matrix = 0;
  return grid;
}

/// cuBLASLt wants blocks of 128 x 128 along K, in multiples of four, and all others across it.
ScaleSteps usual_steps(const ScaleGrid& grid, const Storage& input) {
  const bool along_k = grid.lines_log2 != 0;
  const int64_t depth = along_k ? (grid.depth + 3) / 4 * 4 : grid.depth;
  return {along_k ? depth : 1, along_k ? 1 : grid.lines,
          input.stride == 0 ? 0 : grid.lines * depth};
}

Problem in_other_layout(Problem p) {
  p.column_major = !p.column_major;
  std::swap(p.trans_a, p.trans_b);
  std::swap(p.m, p.n);
  std::swap(p.lda, p.ldb);
  std::swap(p.stride_a, p.stride_b);
  std::swap(p.align_a, p.align_b);
  std::swap(p.scale_a_steps, p.scale_b_steps);
  p.epilogue_on_rows = has_direction(p.epilogue) && !p.epilogue_on_rows;
  p.weights_in_a = has_weights(p) && !p.weights_in_a;
  return p;
}

auto fields(const Problem& p) {
  return std::tie(p.types, p.column_major, p.trans_a, p.trans_b, p.m, p.n, p.k, p.lda, p.ldb, p.ldc,
                  p.batch, p.stride_a, p.stride_b, p.stride_c, p.align_a, p.align_b, p.align_c,
                  p.epilogue, p.epilogue_on_rows, p.ldd, p.stride_d, p.align_d, p.align_bias,
                  p.adds_c, p.scales, p.scale_a_steps, p.scale_b_steps, p.fast_accum, p.groups,
                  p.weights_in_a, p.group_multiple, p.out, p.weights, p.weight_group, p.packed);
}

}  // namespace

int64_t Storage::span() const {
  if (rows == 0 || cols == 0 || batch == 0) return 0;
  return (batch - 1) * stride + (rows - 1) * ld + cols;
}

bool Storage::rows_aligned(int bytes) const {
  const int size = size_of(element);
  return alignment % bytes == 0 && ld * size % bytes == 0 &&
         (batch <= 1 || stride * size % bytes == 0);
}

double Storage::bytes() const {
  const int64_t matrices = stride == 0 ? std::min<int64_t>(batch, 1) : batch;
  return static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(matrices) *
         size_of(element);
}

Format Problem::format_a() const { return format_of(*this, true); }
Format Problem::format_b() const { return format_of(*this, false); }

Element Problem::output() const {
  if (out != OutputType::own) return facts_of(out).element;
  const Element own = output_element(types);
  return own == Element::i32 && scales != Scales::none ? Element::bf16 : own;
}

Storage Problem::a() const { return input(*this, true); }
Storage Problem::b() const { return input(*this, false); }

Storage Problem::c() const {
  return {output(), column_major ? n : m, column_major ? m : n, ldc, batch, stride_c, align_c};
}

Storage Problem::d() const {
  Storage s = c();
  if (!has_d()) return s;
  if (facts_of(epilogue).gated) (epilogue_on_rows != column_major ? s.rows : s.cols) /= 2;
  return {s.element, s.rows, s.cols, ldd, batch, stride_d, align_d};
}

Storage Problem::bias() const {
  const int64_t count = !facts_of(epilogue).has_bias ? 0 : epilogue_on_rows ? m : n;
  return {output(), 1, count, std::max<int64_t>(1, count), 1, 0, align_bias};
}

ScaleGrid Problem::scale_a() const { return scale_grid(*this, true); }
ScaleGrid Problem::scale_b() const { return scale_grid(*this, false); }
Storage Problem::block_scale_a() const { return blocks(*this, true); }
Storage Problem::block_scale_b() const { return blocks(*this, false); }
Storage Problem::zero_points() const { return blocks(*this, weights_in_a, Element::u8); }

Storage Problem::packed_weights() const {
  const int64_t size = weights::Layout(*this).bytes();
  return {Element::u8, 1, size, size, 1, 0, weights::packed_alignment};
}

double Problem::flops() const {
  return 2 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
         static_cast<double>(batch);
}

double Problem::bytes() const {
  double sum = 0;
  for (const Operand& operand : operands_of(*this)) {
    if (operand.role != Role::c || !has_d()) sum += operand.storage().bytes();
  }
  return sum;
}

bool operator==(const Problem& left, const Problem& right) { return fields(left) == fields(right); }

Problem dense_problem(Types types, int64_t m, int64_t n, int64_t k, bool trans_a, bool trans_b,
                      int64_t batch) {
  Problem p{types, false, trans_a, trans_b, m, n, k};
  p.lda = std::max<int64_t>(1, p.a().cols);
  p.ldb = std::max<int64_t>(1, p.b().cols);
  p.ldc = std::max<int64_t>(1, n);
  p.batch = batch;
  if (batch > 1) {
    p.stride_a = p.a().rows * p.lda;
    p.stride_b = p.b().rows * p.ldb;
    p.stride_c = m * p.ldc;
  }
  return p;
}

Problem with_epilogue(Problem p, Epilogue epilogue) {
  p.epilogue = epilogue;
  p.epilogue_on_rows &= has_direction(epilogue);
  const Storage c = p.c(), d = p.d();
  p.ldd = p.has_d() ? std::max<int64_t>(1, c.ld - (c.cols - d.cols)) : 0;
  p.stride_d = !p.has_d() || p.batch <= 1 ? 0
               : facts_of(epilogue).gated ? d.rows * p.ldd
                                          : c.stride;
  p.align_d = p.has_d() ? p.align_c : Problem::max_alignment;
  p.align_bias = facts_of(epilogue).has_bias ? p.align_c : Problem::max_alignment;
  return p;
}

Problem with_scales(Problem p, Scales scales) {
  p.scales = scales;
  p.weights_in_a &= has_weights(p);
  p.scale_a_steps = usual_steps(p.scale_a(), p.a());
  p.scale_b_steps = usual_steps(p.scale_b(), p.b());
  std::tie(p.scale_a_steps, p.scale_b_steps) = std::pair(p.scale_a().steps, p.scale_b().steps);
  return p;
}

Problem with_groups(Problem p, int64_t groups) {
  p.groups = groups;
  const Storage weights = p.weights_in_a ? p.a() : p.b();
  if (groups > 1) (p.weights_in_a ? p.stride_a : p.stride_b) = weights.rows * weights.ld;
  return p;
}

Problem with_out(Problem p, OutputType out) {
  p.out = OutputType::own;
  if (facts_of(out).element != p.output()) p.out = out;
  return p;
}

Problem with_features(Problem p, const Features& features) {
  const Problem before = p;
  std::tie(p.fast_accum, p.group_multiple) = std::tie(features.fast_accum, features.group_multiple);
  std::tie(p.scales, p.weights) = std::tie(features.scales, features.weights);
  p.weight_group = has_weight_group(p.weights) ? features.weight_group : usual_weight_group;
  p = with_out(p, features.out);
  const auto fit = [](const Storage& was, const Storage& is, int64_t& ld, int64_t& stride,
                      int& alignment) {
    ld = std::max<int64_t>(1, ld + is.cols - was.cols);
    if (stride == was.rows * was.ld || (stride != 0 && is.cols > was.cols)) stride = is.rows * ld;
    alignment = std::max(alignment, size_of(is.element));
  };
  if (p.weights != before.weights) {
    fit(before.a(), p.a(), p.lda, p.stride_a, p.align_a);
    fit(before.b(), p.b(), p.ldb, p.stride_b, p.align_b);
  }
  if (p.output() != before.output()) p.align_c = std::max(p.align_c, size_of(p.output()));
  return with_epilogue(with_scales(with_groups(p, features.groups), features.scales),
                       features.epilogue);
}

bool allows_scalars(const Problem& p, float alpha, float beta) {
  return p.output() != Element::i32 || (alpha == 1 && (beta == 0 || beta == 1));
}

Problem product_of(const Problem& problem) {
  Problem p = with_epilogue(problem, Epilogue::none);
  p.adds_c = problem.adds_c && !problem.has_d();
  Storage place = problem.d();
  if (facts_of(problem.epilogue).gated) {
    const int per_vector = 16 / size_of(place.element);
    place.ld = (p.c().cols + per_vector - 1) / per_vector * per_vector;
    place.stride = p.batch > 1 ? p.c().rows * place.ld : 0;
    place.alignment = Problem::max_alignment;
  }
  std::tie(p.ldc, p.stride_c, p.align_c) = std::tie(place.ld, place.stride, place.alignment);
  return p;
}

Problem as_row_major(const Problem& problem) {
  return problem.column_major ? in_other_layout(problem) : problem;
}

Problem as_column_major(const Problem& problem) {
  return problem.column_major ? problem : in_other_layout(problem);
}

int alignment_of(const void* pointer) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(pointer) | Problem::max_alignment;
  return static_cast<int>(address & (~address + 1));
}

}  // namespace gemm
