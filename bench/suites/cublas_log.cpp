#include "suites/cublas_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include "suites/text.hpp"

namespace gemm::suites {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view call_marker = "I! cuBLAS", lt_marker = "[cublasLt]";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != npos; }

/// What lies between `key` and the first of `stops` after it; empty if the key is not there.
std::string_view after(std::string_view text, std::string_view key, std::string_view stops) {
  const size_t start = text.find(key);
  if (start == npos) return {};
  text.remove_prefix(start + key.size());
  return text.substr(0, text.find_first_of(stops));
}

int64_t number(std::string_view text) { return parse_whole("a size", text, 0); }

/// Takes the names of either log, such as "CUDA_R_16BF(14)", "R_16BF" and "COMPUTE_32F_FAST_TF32".
Types types_of(std::string_view a, std::string_view b, std::string_view c,
               std::string_view compute) {
  const auto are = [&](std::string_view input, std::string_view output) {
    return contains(a, input) && contains(b, input) && contains(c, output);
  };
  if (are("R_32F", "R_32F")) return contains(compute, "TF32") ? Types::tf32 : Types::f32;
  if (are("R_16F", "R_16F")) return contains(compute, "16F") ? Types::f16_acc16 : Types::f16;
  if (are("R_16F", "R_32F")) return Types::f16_f32;
  if (are("R_16BF", "R_16BF")) return Types::bf16;
  if (are("R_8F_E4M3", "R_16BF")) return Types::e4m3;
  throw std::invalid_argument("other types");
}

/// Both libraries are column-major: the row-major view of C = A B is C^T = B^T A^T.
Shape transposed(Shape shape) {
  std::swap(shape.m, shape.n);
  std::swap(shape.lda, shape.ldb);
  std::swap(shape.stride_a, shape.stride_b);
  std::swap(shape.transposes->a, shape.transposes->b);
  return shape;
}

/// One call in cuBLAS's log: a line that names it, then "i!  name: type=...; val=..." lines.
Shape read_cublas_call(std::string_view call) {
  const auto value = [&](std::string_view name) {
    return after(after(call, fmt::format("i!  {}: ", name), "\r\n"), "val=", "");
  };
  const std::string_view function = after(call, " function ", "(");
  const std::string_view implied = contains(function, "cublasSgemm")   ? "R_32F"
                                   : contains(function, "cublasHgemm") ? "R_16F"
                                                                       : "";
  const auto type = [&](std::string_view name) {
    return value(name).empty() ? implied : value(name);
  };
  Shape shape;
  shape.types = types_of(type("Atype"), type("Btype"), type("Ctype"),
                         contains(function, "SgemmEx") ? "" : type("computeType"));
  if (shape.types == Types::f32 && contains(after(call, "MathMode=", "\n"), "TF32")) {
    shape.types = Types::tf32;
  }
  shape.transposes = {!contains(value("transa"), "OP_N"), !contains(value("transb"), "OP_N")};
  shape.m = number(value("m"));
  shape.n = number(value("n"));
  shape.k = number(value("k"));
  shape.lda = number(value("lda"));
  shape.ldb = number(value("ldb"));
  shape.ldc = number(value("ldc"));
  if (contains(function, "Batched")) shape.batch = number(value("batchCount"));
  if (contains(function, "Strided")) {
    shape.stride_a = number(value("strideA"));
    shape.stride_b = number(value("strideB"));
    shape.stride_c = number(value("strideC"));
  }
  return transposed(shape);
}

/// A matrix in cuBLASLt's log, "[type=R_16F rows=8 cols=4 ld=8]", seen as column-major.
struct LtMatrix {
  LtMatrix(std::string_view line, std::string_view key) {
    const std::string_view text = after(line, key, "]");
    type = after(text, "type=", " ");
    row_major = contains(text, "ORDER_ROW");
    rows = number(after(text, "rows=", " "));
    cols = number(after(text, "cols=", " "));
    ld = number(after(text, " ld=", " "));
    if (contains(text, "batchCount=")) batch = number(after(text, "batchCount=", " "));
    if (contains(text, "Offset=")) stride = number(after(text, "Offset=", " "));
  }

  std::string_view type;
  bool row_major;
  int64_t rows, cols, ld, batch = 1, stride = 0;
};

/// One line of cuBLASLt's log.
Shape read_lt_call(std::string_view line) {
  const LtMatrix a(line, " Adesc=["), b(line, " Bdesc=["), d(line, " Ddesc=[");
  const std::string_view compute = after(line, "computeDesc=[", "]");
  const bool trans_a = contains(compute, "transa=OP_T"), trans_b = contains(compute, "transb=OP_T");
  Shape shape;
  shape.types = types_of(a.type, b.type, d.type, after(compute, "computeType=", " "));
  // An operand stored in the other order than the result is one more transpose.
  shape.transposes = {trans_a != (a.row_major != d.row_major),
                      trans_b != (b.row_major != d.row_major)};
  shape.m = d.rows;
  shape.n = d.cols;
  shape.k = trans_a ? a.rows : a.cols;
  shape.lda = a.ld;
  shape.ldb = b.ld;
  shape.ldc = d.ld;
  shape.batch = d.batch;
  shape.stride_a = a.stride;
  shape.stride_b = b.stride;
  shape.stride_c = d.stride;
  if (contains(line, " beta=")) shape.beta = parse_real("beta", after(line, " beta=", " \r"));
  return d.row_major ? shape : transposed(shape);
}

/// Keeps each product once, in the order of its first call.
class Collector {
 public:
  explicit Collector(std::string source) : source_(std::move(source)) {}

  void add(Shape (*read)(std::string_view), std::string_view call, int line) {
    try {
      Shape shape = read(call);
      if (std::min({shape.m, shape.n, shape.k, shape.batch}) == 0) return;
      shape.origin = fmt::format("{}:{}", source_, line);
      const std::string key =
          fmt::format("{} {}", to_string(problem_of(shape, *shape.types, *shape.transposes)),
                      shape.beta.value_or(0));
      const auto [entry, is_new] = seen_.try_emplace(key, Seen{found_.shapes.size()});
      if (is_new) found_.shapes.push_back(shape);
      const int calls = ++entry->second.calls;
      found_.shapes[entry->second.index].label =
          fmt::format("{} call{}", calls, calls > 1 ? "s" : "");
    } catch (const std::invalid_argument&) {
      ++found_.passed_over;
    }
    if (found_.shapes.size() > max_shapes) {
      throw std::invalid_argument(
          fmt::format("{}:{}: over {} shapes; log a shorter run", source_, line, max_shapes));
    }
  }

  const LoggedShapes& found() const { return found_; }

 private:
  struct Seen {
    size_t index;
    int calls = 0;
  };

  std::string source_;
  std::map<std::string, Seen> seen_;
  LoggedShapes found_;
};

}  // namespace

bool is_cublas_log(std::string_view text) {
  return contains(text, call_marker) || contains(text, lt_marker);
}

LoggedShapes parse_cublas_log(std::string_view text, const std::string& source) {
  Collector collector(source);
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (contains(line, call_marker) && contains(keyword(after(line, " function ", "(")), "gemm")) {
      collector.add(read_cublas_call, text.substr(0, text.find(call_marker, line.size())), number);
    } else if (contains(line, "[Trace]") && contains(line, "Matmul] ") &&
               contains(line, "Adesc=")) {
      collector.add(read_lt_call, line, number);
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  if (collector.found().shapes.empty()) {
    throw std::invalid_argument(source +
                                ": the log has no matrix product in a supported type; "
                                "write it with CUBLASLT_LOG_LEVEL=2 or CUBLAS_LOGINFO_DBG=1");
  }
  return collector.found();
}

}  // namespace gemm::suites
