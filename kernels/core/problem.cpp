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

void require_at_least(int64_t value, int64_t least, gemm_status status, const char* name) {
  if (value >= least) return;
  throw Error(status, std::string(name) + " is " + std::to_string(value) +
                          ", but must be at least " + std::to_string(least));
}

/// Keeps every offset, in bytes too, far inside int64_t.
constexpr double max_span = 0x1p56;

void require_addressable(double span, gemm_status status, const char* name) {
  if (span > max_span) throw Error(status, std::string(name) + " is too large to address");
}

void require_aligned(const Storage& s, gemm_status status, const char* name) {
  if (s.alignment >= size_of(s.element)) return;
  throw Error(status, std::string(name) + " is not aligned to its " +
                          std::to_string(size_of(s.element)) + "-byte elements");
}

struct OperandNames {
  gemm_status pointer_status, ld_status, stride_status;
  const char *pointer, *ld, *stride;
};

void validate_storage(const Storage& s, int64_t least_stride, const OperandNames& names) {
  require_at_least(s.ld, std::max<int64_t>(1, s.cols), names.ld_status, names.ld);
  require_addressable(static_cast<double>(s.rows) * static_cast<double>(s.ld), names.ld_status,
                      names.ld);
  if (s.batch > 1) {
    require_at_least(s.stride, least_stride, names.stride_status, names.stride);
    require_addressable(static_cast<double>(s.batch) * static_cast<double>(s.stride),
                        names.stride_status, names.stride);
  }
  require_aligned(s, names.pointer_status, names.pointer);
}

/// Its matrices may interleave, as attention heads do, but their rows must not overlap.
void validate_output(const Storage& s, const OperandNames& names) {
  validate_storage(s, s.rows > 0 ? s.cols : 0, names);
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

void validate_epilogue(const Problem& p) {
  const int64_t paired = p.epilogue_on_rows ? p.m : p.n;
  if (facts_of(p.epilogue).gated && paired % 2 != 0) {
    throw Error(p.epilogue_on_rows ? GEMM_BAD_M : GEMM_BAD_N,
                (p.epilogue_on_rows ? "m is " : "n is ") + std::to_string(paired) + ", but " +
                    std::string(to_string(p.epilogue)) + " needs an even number");
  }
  validate_output(p.d(), {GEMM_BAD_D, GEMM_BAD_LDD, GEMM_BAD_STRIDE_D, "d", "ldd", "stride_d"});
  if (facts_of(p.epilogue).has_bias) require_aligned(p.bias(), GEMM_BAD_BIAS, "bias");
}

/// A step of 0 is more likely forgotten than meant, unless the matrices or their one scale are
/// shared.
void validate_scale_steps(const ScaleGrid& grid, bool may_share, gemm_status status,
                          const std::string& name) {
  const auto check = [&](int64_t count, int64_t step, int64_t least, const char* field) {
    if (count <= 1) return;
    require_at_least(step, least, status, (name + field).c_str());
    require_addressable(static_cast<double>(count) * static_cast<double>(step), status,
                        (name + field).c_str());
  };
  check(grid.lines, grid.steps.line, 1, ".line_step");
  check(grid.depth, grid.steps.k, 1, ".k_step");
  check(grid.matrices, grid.steps.matrix, may_share ? 0 : 1, ".stride");
}

void validate_fp8(const Problem& p) {
  const std::string kind(to_string(p.scales));
  const std::string only_fp8 = " for e4m3 only, not for " + std::string(to_string(p.types));
  if (p.types != Types::e4m3 && p.fast_accum)
    throw Error(GEMM_BAD_FAST_ACCUM, "fast accumulation is" + only_fp8);
  if (p.types != Types::e4m3) throw Error(GEMM_BAD_SCALES, kind + " scales are" + only_fp8);
  if (p.fast_accum && p.scales == Scales::block) {
    throw Error(GEMM_BAD_FAST_ACCUM,
                "block scales apply to each 128 of K, which leaves no fast accumulation");
  }
  const bool one = p.scales == Scales::tensor;
  validate_scale_steps(p.scale_a(), one || p.stride_a == 0, GEMM_BAD_SCALE_A, "scale_a");
  validate_scale_steps(p.scale_b(), one || p.stride_b == 0, GEMM_BAD_SCALE_B, "scale_b");
}

void validate_groups(const Problem& p) {
  require_at_least(p.groups, 0, GEMM_BAD_GROUPS, "groups");
  if (p.groups > Problem::max_groups) {
    throw Error(GEMM_BAD_GROUPS, "groups is " + std::to_string(p.groups) + ", over the limit of " +
                                     std::to_string(Problem::max_groups));
  }
  if (p.batch != 1) throw Error(GEMM_BAD_BATCH, "a product with groups cannot be a batch too");
  if (facts_of(p.epilogue).has_bias)
    throw Error(GEMM_BAD_EPILOGUE, "a product with groups takes no bias");
  if (facts_of(p.epilogue).gated && p.epilogue_on_rows != p.weights_in_a)
    throw Error(GEMM_BAD_EPILOGUE, "the pairs of a gated epilogue cannot run across the groups");
  if ((p.weights_in_a ? p.n : p.m) > INT32_MAX)
    throw Error(GEMM_BAD_M, "m is too large for the 32-bit offsets of groups");
  if (p.groups > 1 && p.flops() > 0)
    require_at_least(p.weights_in_a ? p.stride_a : p.stride_b, 1, GEMM_BAD_STRIDE_B, "stride_b");
}

std::string scale_and_group_keys(const Problem& p) {
  std::string text;
  if (p.scales != Scales::none) text += "/scales:" + std::string(to_string(p.scales));
  const Problem usual = with_scales(p, p.scales);
  const auto append = [&](const char* key, const ScaleSteps& s, const ScaleSteps& usual_steps) {
    if (s == usual_steps) return;
    text +=
        key + std::to_string(s.line) + 'x' + std::to_string(s.k) + 'x' + std::to_string(s.matrix);
  };
  append("/scale_a_steps:", p.scale_a().steps, usual.scale_a().steps);
  append("/scale_b_steps:", p.scale_b().steps, usual.scale_b().steps);
  if (p.fast_accum) text += "/accum:fast";
  if (p.groups != 0) text += "/groups:" + std::to_string(p.groups);
  return p.weights_in_a ? text + "/weights:a" : text;
}

/// The keys that tell it from with_epilogue()'s.
std::string epilogue_keys(const Problem& p) {
  std::string text = "/epilogue:" + std::string(to_string(p.epilogue));
  if (p.epilogue_on_rows) text += "/along:rows";
  const auto append = [&](const char* key, int64_t value, int64_t usual) {
    if (value != usual) text += '/' + std::string(key) + ':' + std::to_string(value);
  };
  const Problem usual = with_epilogue(p, p.epilogue);
  append("ldd", p.ldd, usual.ldd);
  if (p.batch > 1) append("stride_d", p.stride_d, usual.stride_d);
  append("align_d", std::min(p.align_d, 16), std::min(usual.align_d, 16));
  append("align_bias", std::min(p.align_bias, 16), std::min(usual.align_bias, 16));
  return text;
}

auto fields(const Problem& p) {
  return std::tie(p.types, p.column_major, p.trans_a, p.trans_b, p.m, p.n, p.k, p.lda, p.ldb, p.ldc,
                  p.batch, p.stride_a, p.stride_b, p.stride_c, p.align_a, p.align_b, p.align_c,
                  p.epilogue, p.epilogue_on_rows, p.ldd, p.stride_d, p.align_d, p.align_bias,
                  p.adds_c, p.scales, p.scale_a_steps, p.scale_b_steps, p.fast_accum, p.groups,
                  p.weights_in_a);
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

std::string transposes_of(const Problem& p) {
  return {p.trans_a ? 't' : 'n', p.trans_b ? 't' : 'n'};
}

void validate(const Problem& p) {
  row_of(p.types);
  require_at_least(p.m, 0, GEMM_BAD_M, "m");
  require_at_least(p.n, 0, GEMM_BAD_N, "n");
  require_at_least(p.k, 0, GEMM_BAD_K, "k");
  require_at_least(p.batch, 0, GEMM_BAD_BATCH, "batch");
  require_addressable(static_cast<double>(p.m), GEMM_BAD_M, "m");
  require_addressable(static_cast<double>(p.n), GEMM_BAD_N, "n");
  require_addressable(static_cast<double>(p.k), GEMM_BAD_K, "k");
  if (p.groups != 0) validate_groups(p);
  validate_storage(p.a(), 0, {GEMM_BAD_A, GEMM_BAD_LDA, GEMM_BAD_STRIDE_A, "a", "lda", "stride_a"});
  validate_storage(p.b(), 0, {GEMM_BAD_B, GEMM_BAD_LDB, GEMM_BAD_STRIDE_B, "b", "ldb", "stride_b"});
  validate_output(p.c(), {GEMM_BAD_C, GEMM_BAD_LDC, GEMM_BAD_STRIDE_C, "c", "ldc", "stride_c"});
  if (p.has_d()) validate_epilogue(p);
  if (p.scales != Scales::none || p.fast_accum) validate_fp8(p);
}

std::string to_string(const Problem& p) {
  std::string text = std::string(to_string(p.types)) + '/' + transposes_of(p) + '/' +
                     std::to_string(p.m) + 'x' + std::to_string(p.n) + 'x' + std::to_string(p.k);
  const auto append = [&](const std::string& key, int64_t value) {
    text += '/' + key + ':' + std::to_string(value);
  };
  const std::array<std::pair<std::string, Storage>, 3> operands = {
      {{"a", p.a()}, {"b", p.b()}, {"c", p.c()}}};
  if (p.column_major) text += "/layout:col";
  for (const auto& [name, s] : operands) {
    if (s.ld != std::max<int64_t>(1, s.cols)) append("ld" + name, s.ld);
  }
  if (p.batch != 1) append("batch", p.batch);
  for (const auto& [name, s] : operands) {
    if (s.batch > 1 && s.stride != s.rows * s.ld) append("stride_" + name, s.stride);
  }
  for (const auto& [name, s] : operands) {
    if (s.alignment < 16) append("align_" + name, s.alignment);
  }
  return text + (p.has_d() ? epilogue_keys(p) : "") + scale_and_group_keys(p);
}

std::string tuning_key(const Problem& p) { return to_string(p) + (p.adds_c ? "/beta:1" : ""); }

int alignment_of(const void* pointer) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(pointer) | Problem::max_alignment;
  return static_cast<int>(address & (~address + 1));
}

}  // namespace gemm
