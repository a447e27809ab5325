#include "suites/shape.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "gemm/error.hpp"
#include "plumbing/text.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

using plumbing::split;

bool is_one_of(const std::string& word, std::initializer_list<std::string_view> words) {
  for (const std::string_view candidate : words) {
    if (word == candidate) return true;
  }
  return false;
}

bool parse_flag(std::string_view field, std::string_view value) {
  const std::string word = keyword(value);
  if (is_one_of(word, {"t", "true", "yes", "y", "1", "10", "cublasopt"})) return true;
  if (is_one_of(word, {"n", "false", "no", "f", "0", "00", "cublasopn"})) return false;
  throw std::invalid_argument(fmt::format("{} is {}, not n or t", field, quote(value)));
}

void set_layout(Shape& shape, std::string_view value) {
  const std::string word = keyword(value);
  if (is_one_of(word, {"nn", "nt", "tn", "tt"})) {
    shape.transposes = transposes_named(word);
  } else if (is_one_of(word, {"col", "column", "colmajor", "columnmajor"})) {
    shape.column_major = true;
  } else if (is_one_of(word, {"row", "rowmajor"})) {
    shape.column_major = false;
  } else {
    throw std::invalid_argument(fmt::format("layout is {}, not row or col", quote(value)));
  }
}

void set_transpose(Shape& shape, std::string_view field, std::string_view value) {
  Transposes transposes = shape.transposes.value_or(Transposes{});
  (field == "trans_a" ? transposes.a : transposes.b) = parse_flag(field, value);
  shape.transposes = transposes;
}

std::vector<int64_t> parse_range(std::string_view name, std::string_view text) {
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {parse_whole(name, text, 1)};
  const size_t plus = text.find('+', dots);
  const int64_t first = parse_whole(name, text.substr(0, dots), 1);
  const int64_t last = parse_whole("the range's end", text.substr(0, plus).substr(dots + 2), first);
  const bool doubling = plus == std::string_view::npos;
  const int64_t step = doubling ? 0 : parse_whole("the step", text.substr(plus + 1), 1);
  std::vector<int64_t> sizes;
  for (int64_t size = first; size <= last && sizes.size() <= max_shapes;) {
    sizes.push_back(size);
    size += doubling ? size : step;
  }
  return sizes;
}

void set_key(Shape& shape, std::string_view pair) {
  const std::vector<std::string_view> parts = split(pair, ':');
  const std::string_view field = field_named(parts[0]);
  if (parts.size() != 2 || field.empty()) {
    throw std::invalid_argument(quote(pair) + " is not a key and value such as batch:8 or beta:1");
  }
  set_field(shape, field, parts[1]);
}

std::vector<Shape> expand_sizes(std::string sizes, Shape shape) {
  for (char& c : sizes) c = c == 'X' ? 'x' : c;
  const std::vector<std::string_view> parts = split(sizes, 'x');
  std::vector<Shape> shapes;
  const auto add = [&](int64_t m, int64_t n, int64_t k) {
    if (shapes.size() == max_shapes) {
      throw std::invalid_argument(
          fmt::format("it gives over {} shapes; take a larger step", max_shapes));
    }
    shape.m = m;
    shape.n = n;
    shape.k = k;
    shapes.push_back(shape);
  };
  if (parts.size() == 1) {
    for (const int64_t size : parse_range("the size", trim(parts[0]))) add(size, size, size);
    return shapes;
  }
  if (parts.size() != 3) throw std::invalid_argument("write MxNxK, such as 4096x1024x512");
  const auto ms = parse_range("M", trim(parts[0]));
  const auto ns = parse_range("N", trim(parts[1]));
  const auto ks = parse_range("K", trim(parts[2]));
  for (const int64_t m : ms) {
    for (const int64_t n : ns) {
      for (const int64_t k : ks) add(m, n, k);
    }
  }
  return shapes;
}

}  // namespace

std::string_view field_named(std::string_view heading) {
  static const std::map<std::string_view, std::string_view> fields = {{"m", "M"},
                                                                      {"n", "N"},
                                                                      {"k", "K"},
                                                                      {"batch", "batch"},
                                                                      {"batchcount", "batch"},
                                                                      {"types", "types"},
                                                                      {"type", "types"},
                                                                      {"dtype", "types"},
                                                                      {"datatype", "types"},
                                                                      {"precision", "types"},
                                                                      {"transposes", "transposes"},
                                                                      {"transpose", "transposes"},
                                                                      {"trans", "transposes"},
                                                                      {"transa", "trans_a"},
                                                                      {"transb", "trans_b"},
                                                                      {"layout", "layout"},
                                                                      {"lda", "lda"},
                                                                      {"ldb", "ldb"},
                                                                      {"ldc", "ldc"},
                                                                      {"stridea", "stride_a"},
                                                                      {"strideb", "stride_b"},
                                                                      {"stridec", "stride_c"},
                                                                      {"alpha", "alpha"},
                                                                      {"beta", "beta"},
                                                                      {"label", "label"}};
  const auto found = fields.find(keyword(heading));
  return found == fields.end() ? std::string_view() : found->second;
}

void set_field(Shape& shape, std::string_view field, std::string_view value) {
  if (field == "M") shape.m = parse_whole(field, value, 1);
  if (field == "N") shape.n = parse_whole(field, value, 1);
  if (field == "K") shape.k = parse_whole(field, value, 1);
  if (field == "batch") shape.batch = parse_whole(field, value, 1);
  if (field == "types") shape.types = types_named(value);
  if (field == "transposes") shape.transposes = transposes_named(value);
  if (field == "trans_a" || field == "trans_b") set_transpose(shape, field, value);
  if (field == "layout") set_layout(shape, value);
  if (field == "lda") shape.lda = parse_whole(field, value, 1);
  if (field == "ldb") shape.ldb = parse_whole(field, value, 1);
  if (field == "ldc") shape.ldc = parse_whole(field, value, 1);
  if (field == "stride_a") shape.stride_a = parse_whole(field, value, 0);
  if (field == "stride_b") shape.stride_b = parse_whole(field, value, 0);
  if (field == "stride_c") shape.stride_c = parse_whole(field, value, 0);
  if (field == "alpha") shape.alpha = parse_real(field, value);
  if (field == "beta") shape.beta = parse_real(field, value);
  if (field == "label") shape.label = value;
  if (shape.alpha == 0.0F)
    throw std::invalid_argument("alpha is 0, which leaves no product to time");
}

Types types_named(std::string_view name) {
  const std::string word = keyword(name);
  if (is_one_of(word, {"fp32", "float32", "float"})) return Types::f32;
  if (is_one_of(word, {"fp16", "float16", "half"})) return Types::f16;
  if (word == "bfloat16") return Types::bf16;
  if (word == "fp8") return Types::e4m3;
  std::string known;
  for (const Types types : all_types) {
    if (word == keyword(to_string(types))) return types;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", to_string(types));
  }
  throw std::invalid_argument(fmt::format("types is {}, not one of {}", quote(name), known));
}

Transposes transposes_named(std::string_view name) {
  const std::string word = keyword(name);
  if (is_one_of(word, {"nn", "nt", "tn", "tt"})) return {word[0] == 't', word[1] == 't'};
  throw std::invalid_argument(fmt::format("transposes is {}, not nn, nt, tn or tt", quote(name)));
}

Problem problem_of(const Shape& shape, Types types, Transposes transposes) {
  Problem p{
      types,  shape.column_major.value_or(false), transposes.a, transposes.b, shape.m, shape.n,
      shape.k};
  p.lda = shape.lda.value_or(p.a().cols);
  p.ldb = shape.ldb.value_or(p.b().cols);
  p.ldc = shape.ldc.value_or(p.c().cols);
  try {
    validate(p);  // One matrix first, so that the default strides cannot overflow.
    if (shape.batch == 1) return p;
    p.batch = shape.batch;
    p.stride_a = shape.stride_a.value_or(p.a().rows * p.lda);
    p.stride_b = shape.stride_b.value_or(p.b().rows * p.ldb);
    p.stride_c = shape.stride_c.value_or(p.c().rows * p.ldc);
    validate(p);
    return p;
  } catch (const Error& error) {
    throw std::invalid_argument(shape.origin + ": " + error.what());
  }
}

std::vector<Shape> parse_shapes(std::string_view text) {
  Shape shape;
  shape.origin = "--shapes " + quote(text);
  try {
    const std::vector<std::string_view> parts = split(text, '/');
    for (size_t i = 1; i < parts.size(); ++i) set_key(shape, parts[i]);
    return expand_sizes(std::string(parts[0]), shape);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(shape.origin + ": " + error.what());
  }
}

}  // namespace gemm::suites
