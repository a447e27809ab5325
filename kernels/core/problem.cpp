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

Problem in_other_layout(Problem p) {
  p.column_major = !p.column_major;
  std::swap(p.trans_a, p.trans_b);
  std::swap(p.m, p.n);
  std::swap(p.lda, p.ldb);
  std::swap(p.stride_a, p.stride_b);
  std::swap(p.align_a, p.align_b);
  p.epilogue_on_rows = has_direction(p.epilogue) && !p.epilogue_on_rows;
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
                  p.adds_c);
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
  return {input_element(types), flipped ? k : m, flipped ? m : k, lda, batch, stride_a, align_a};
}

Storage Problem::b() const {
  const bool flipped = trans_b != column_major;
  return {input_element(types), flipped ? n : k, flipped ? k : n, ldb, batch, stride_b, align_b};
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

double Problem::flops() const {
  return 2 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
         static_cast<double>(batch);
}

double Problem::bytes() const { return a().bytes() + b().bytes() + bias().bytes() + d().bytes(); }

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
  validate_storage(p.a(), 0, {GEMM_BAD_A, GEMM_BAD_LDA, GEMM_BAD_STRIDE_A, "a", "lda", "stride_a"});
  validate_storage(p.b(), 0, {GEMM_BAD_B, GEMM_BAD_LDB, GEMM_BAD_STRIDE_B, "b", "ldb", "stride_b"});
  validate_output(p.c(), {GEMM_BAD_C, GEMM_BAD_LDC, GEMM_BAD_STRIDE_C, "c", "ldc", "stride_c"});
  if (p.has_d()) validate_epilogue(p);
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
    if (p.batch > 1 && s.stride != s.rows * s.ld) append("stride_" + name, s.stride);
  }
  for (const auto& [name, s] : operands) {
    if (s.alignment < 16) append("align_" + name, s.alignment);
  }
  return p.has_d() ? text + epilogue_keys(p) : text;
}

std::string tuning_key(const Problem& p) { return to_string(p) + (p.adds_c ? "/beta:1" : ""); }

int alignment_of(const void* pointer) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(pointer) | Problem::max_alignment;
  return static_cast<int>(address & (~address + 1));
}

}  // namespace gemm
