#include "gemm/problem.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "gemm/elements.hpp"

namespace gemm {
namespace {

struct TypesRow {
  std::string_view name;
  Element input, output;
};

constexpr std::array<TypesRow, all_types.size()> types_table = {{
    {"f32", Element::f32, Element::f32},
    {"tf32", Element::f32, Element::f32},
    {"f32_split", Element::f32, Element::f32},
    {"f16", Element::f16, Element::f16},
    {"bf16", Element::bf16, Element::bf16},
    {"f16_f32", Element::f16, Element::f32},
    {"f16_acc16", Element::f16, Element::f16},
    {"e4m3", Element::e4m3, Element::bf16},
}};

const TypesRow& row_of(Types types) {
  const auto index = static_cast<size_t>(types);
  if (index >= types_table.size()) {
    throw Error(GEMM_BAD_TYPES,
                "types is " + std::to_string(static_cast<int>(types)) + ", not a gemm_types value");
  }
  return types_table[index];
}

bool has_direction(Epilogue epilogue) {
  return facts_of(epilogue).has_bias || facts_of(epilogue).gated;
}

bool has_weights(const Problem& p) { return p.groups != 0 || p.scales == Scales::block; }

/// One of an operand for each product of a batch, or of the weights for each group.
int64_t matrices_of(const Problem& p, bool is_a) {
  return p.groups > 0 && is_a == p.weights_in_a ? p.groups : p.batch;
}

int64_t blocks_in(int64_t size) { return (size + scale_block - 1) / scale_block; }

ScaleGrid scale_grid(const Problem& p, bool is_a) {
  if (p.scales == Scales::none) return {};
  ScaleGrid grid{is_a ? p.m : p.n, 1, matrices_of(p, is_a), 0,
                 is_a ? p.scale_a_steps : p.scale_b_steps};
  if (p.scales == Scales::tensor) grid.lines = 1;
  if (p.scales == Scales::block) grid.depth = blocks_in(p.k);
  if (p.scales == Scales::block && is_a == p.weights_in_a) {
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
                  p.weights_in_a, p.group_multiple);
}

}  // namespace

Element input_element(Types types) { return row_of(types).input; }
Element output_element(Types types) { return row_of(types).output; }
std::string_view to_string(Types types) { return row_of(types).name; }

const EpilogueFacts& facts_of(Epilogue epilogue) {
  const auto index = static_cast<size_t>(epilogue);
  if (index < all_epilogues.size()) return all_epilogues[index];
  throw Error(GEMM_BAD_EPILOGUE, "epilogue is " + std::to_string(static_cast<int>(epilogue)) +
                                     ", not a gemm_epilogue value");
}

std::string_view to_string(Scales scales) {
  constexpr std::array<std::string_view, all_scales.size()> names = {"none", "tensor", "row",
                                                                     "block"};
  if (static_cast<size_t>(scales) < names.size()) return names[static_cast<size_t>(scales)];
  throw Error(GEMM_BAD_SCALES, "scales is " + std::to_string(static_cast<int>(scales)) +
                                   ", not a gemm_scales value");
}

int size_of(Element element) {
  return with_element(element,
                      [](auto row) -> int { return sizeof(typename decltype(row)::Type); });
}

std::optional<Types> parse_types(std::string_view name) {
  for (const Types types : all_types) {
    if (to_string(types) == name) return types;
  }
  return std::nullopt;
}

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

Storage Problem::a() const {
  const bool flipped = trans_a != column_major;
  return {input_element(types),     flipped ? k : m, flipped ? m : k, lda,
          matrices_of(*this, true), stride_a,        align_a};
}

Storage Problem::b() const {
  const bool flipped = trans_b != column_major;
  return {input_element(types),      flipped ? n : k, flipped ? k : n, ldb,
          matrices_of(*this, false), stride_b,        align_b};
}

Storage Problem::c() const {
  return {output_element(types),
          column_major ? n : m,
          column_major ? m : n,
          ldc,
          batch,
          stride_c,
          align_c};
}

Storage Problem::d() const {
  Storage s = c();
  if (!has_d()) return s;
  if (facts_of(epilogue).gated) (epilogue_on_rows != column_major ? s.rows : s.cols) /= 2;
  return {s.element, s.rows, s.cols, ldd, batch, stride_d, align_d};
}

Storage Problem::bias() const {
  const int64_t count = !facts_of(epilogue).has_bias ? 0 : epilogue_on_rows ? m : n;
  return {output_element(types), 1, count, std::max<int64_t>(1, count), 1, 0, align_bias};
}

ScaleGrid Problem::scale_a() const { return scale_grid(*this, true); }
ScaleGrid Problem::scale_b() const { return scale_grid(*this, false); }

double Problem::flops() const {
  return 2 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
         static_cast<double>(batch);
}

double Problem::bytes() const {
  const auto words = static_cast<double>(scale_a().span() + scale_b().span() + groups);
  return a().bytes() + b().bytes() + bias().bytes() + d().bytes() + 4 * words;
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

Problem with_features(Problem p, const Features& features) {
  p.fast_accum = features.fast_accum;
  p.group_multiple = features.group_multiple;
  return with_epilogue(with_scales(with_groups(p, features.groups), features.scales),
                       features.epilogue);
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
