#include "suites/cublas_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include "suites/passed_over.hpp"
#include "suites/text.hpp"
#include "suites/types.hpp"

namespace gemm::suites {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view call_marker = "I! cuBLAS", lt_marker = "[cublasLt]";

/// What lies between `key` and the first of `stops` after it; empty if the key is not there.
std::string_view after(std::string_view text, std::string_view key, std::string_view stops) {
  const size_t start = text.find(key);
  if (start == npos) return {};
  text.remove_prefix(start + key.size());
  return text.substr(0, text.find_first_of(stops));
}

std::string_view required(std::string_view text) {
  if (text.empty()) throw std::invalid_argument("the call is cut short");
  return text;
}

int64_t number(std::string_view text) { return parse_whole("a size", required(text), 0); }

/// Takes the names of either log, such as "CUDA_R_16BF(14)", "R_16BF" and "COMPUTE_32F_FAST_TF32".
void set_types(Shape& shape, std::string_view a, std::string_view b, std::string_view c,
               std::string_view compute) {
  TypeChoice choice;
  const auto set = [&](TypeChoice::Part part, std::string_view what, std::string_view name) {
    choice.set(part, what, required(name.substr(0, name.find('('))));
  };
  set(TypeChoice::a, "A", a);
  set(TypeChoice::b, "B", b);
  set(TypeChoice::output, "C", c);
  if (!compute.empty()) set(TypeChoice::arithmetic, "computeType", compute);
  choice.settle(shape, false);
}

/// The type of such as cublasSgemm, whose name says it.
std::string_view implied_type(std::string_view function) {
  for (const auto& [name, type] : {std::pair("cublasSgemm", "R_32F"),
                                   {"cublasHgemm", "R_16F"},
                                   {"cublasDgemm", "R_64F"},
                                   {"cublasCgemm", "C_32F"},
                                   {"cublasZgemm", "C_64F"}}) {
    if (contains(function, name)) return type;
  }
  return {};
}

/// What a handle's cublasMath_t makes of a plain FP32 product.
Types f32_under(std::string_view math_mode) {
  if (contains(math_mode, "BF16X9")) return Types::f32_split;
  return contains(math_mode, "TENSOR_OP") ? Types::tf32 : Types::f32;
}

struct Call {
  Shape shape;
  /// What the call has and the shape lacks.
  std::vector<std::string> left_out = {};
};

/// One call in cuBLAS's log: a line that names it, then "i!  name: type=...; val=..." lines.
Call read_cublas_call(std::string_view call) {
  const auto value = [&](std::string_view name) {
    return trim(after(after(call, fmt::format("i!  {}: ", name), "\r\n"), "val=", ""));
  };
  const std::string_view function = after(call, " function ", "(");
  if (contains(function, "Grouped"))
    throw std::invalid_argument("the sizes of a grouped call are not read");
  const auto type = [&](std::string_view name) {
    return value(name).empty() ? implied_type(function) : value(name);
  };
  Shape shape;
  shape.column_major = true;
  set_types(shape, type("Atype"), type("Btype"), type("Ctype"), type("computeType"));
  if (shape.types == Types::f32 && !contains(value("computeType"), "PEDANTIC")) {
    shape.types = f32_under(after(call, "MathMode=", "\r\n"));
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
  return {in_row_major(shape)};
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

/// Nothing for one that has no counterpart here, such as those that keep values for training.
std::optional<Epilogue> epilogue_named(std::string_view name, const LtMatrix& d) {
  if (name.empty() || name == "EPILOGUE_DEFAULT") return Epilogue::none;
  // Its bias goes by the rows of D, which are columns here only if D is column-major.
  if (d.row_major) return std::nullopt;
  if (name == "EPILOGUE_BIAS") return Epilogue::bias;
  if (name == "EPILOGUE_RELU_BIAS") return Epilogue::bias_relu;
  if (name == "EPILOGUE_GELU_BIAS") return Epilogue::bias_gelu;
  return std::nullopt;
}

/// The log leaves out the default mode.
std::string_view scale_mode(std::string_view compute, char operand) {
  const std::string_view mode = after(compute, fmt::format(" {}ScaleMode=", operand), " ");
  return mode.empty() ? "SCALAR_32F" : mode;
}

/// The Types whose blocks the modes of both inputs describe, as "VEC32_UE8M0" does.
std::optional<Types> block_format(std::string_view compute, const LtMatrix& a, const LtMatrix& b) {
  const std::string_view mode = scale_mode(compute, 'a');
  if (a.type != b.type || mode != scale_mode(compute, 'b')) return std::nullopt;
  for (const Types types : all_types) {
    const Format& format = facts_of(types).input;
    if (format.block != 0 && starts_with(mode, fmt::format("VEC{}_U", format.block)) &&
        contains(a.type, format.element == Element::e2m1x2 ? "4F_E2M1" : "8F_E4M3"))
      return types;
  }
  return std::nullopt;
}

/// From the modes of the row-major product's A and B. Nothing for a pair that no kernel takes.
std::optional<Scales> scales_with(std::string_view a, std::string_view b) {
  if (a == "SCALAR_32F" && b == a) return Scales::tensor;
  if (a == "OUTER_VEC_32F" && b == a) return Scales::row;
  if (a == "VEC128_32F" && b == "BLK128x128_32F") return Scales::block;
  return std::nullopt;
}

void read_scales(std::string_view compute, const LtMatrix& d, Call& call) {
  const auto is_scaled = [&](char operand) {
    return contains(compute, fmt::format(" {}ScalePointer=", operand));
  };
  const bool fp8 = takes_fast_accum(*call.shape.types);
  if (facts_of(*call.shape.types).input.block == 0 && (is_scaled('a') || is_scaled('b'))) {
    const std::string_view a = scale_mode(compute, 'a'), b = scale_mode(compute, 'b');
    if (fp8) call.shape.scales = d.row_major ? scales_with(a, b) : scales_with(b, a);
    if (!call.shape.scales)
      call.left_out.push_back(fmt::format("the scales {} by {}", quote(a), quote(b)));
  }
  if (is_scaled('c') || is_scaled('d')) call.left_out.emplace_back("a scale of C or D");
  // Block scales apply after each 128 of K, so the flag can change nothing there.
  if (fp8 && call.shape.scales != Scales::block && contains(compute, " fastAccumulationFlag=1"))
    call.shape.fast_accum = true;
}

/// One line of cuBLASLt's log.
Call read_lt_call(std::string_view line) {
  const LtMatrix a(line, " Adesc=["), b(line, " Bdesc=["), d(line, " Ddesc=[");
  const std::string_view compute = after(line, "computeDesc=[", "]");
  // For real numbers, the conjugate transpose is the transpose.
  const bool trans_a = is_one_of(after(compute, "transa=", " "), "OP_T OP_C");
  const bool trans_b = is_one_of(after(compute, "transb=", " "), "OP_T OP_C");
  Shape shape;
  shape.column_major = !d.row_major;
  const std::optional<Types> in_blocks = block_format(compute, a, b);
  set_types(shape, in_blocks ? to_string(*in_blocks) : a.type,
            in_blocks ? to_string(*in_blocks) : b.type, d.type,
            after(compute, "computeType=", " "));
  const int codes = codes_in(input_element(*shape.types));  // It counts codes, and a suite bytes.
  // An operand stored in the other order than the result is one more transpose.
  shape.transposes = {trans_a != (a.row_major != d.row_major),
                      trans_b != (b.row_major != d.row_major)};
  shape.m = d.rows;
  shape.n = d.cols;
  shape.k = trans_a ? a.rows : a.cols;
  shape.lda = a.ld / codes;
  shape.ldb = b.ld / codes;
  shape.ldc = d.ld;
  shape.batch = d.batch;
  shape.stride_a = a.stride / codes;
  shape.stride_b = b.stride / codes;
  shape.stride_c = d.stride;
  const std::string_view beta = trim(after(line, " beta=", " "));
  if (!beta.empty() && beta != "?") shape.beta = parse_real("beta", beta);

  Call call{in_row_major(shape)};
  const std::string_view name = after(compute, " epilogue=", " ");
  const std::optional<Epilogue> epilogue = epilogue_named(name, d);
  if (!epilogue) call.left_out.push_back(quote(name));
  if (epilogue != Epilogue::none) call.shape.epilogue = epilogue;
  read_scales(compute, d, call);
  if (beta == "?") call.left_out.emplace_back("a beta that is logged as \"?\"");
  return call;
}

/// Keeps each product once, in the order of its first call.
class Collector {
 public:
  explicit Collector(std::string source) : source_(std::move(source)) {}

  void add(Call (*read)(std::string_view), std::string_view text, int line) {
    try {
      auto [shape, left_out] = read(text);
      if (std::min({shape.m, shape.n, shape.k, shape.batch}) == 0) return;
      shape.origin = fmt::format("{}:{}", source_, line);
      // The plain product is for kernels without the features, and baselines that have only that.
      Shape plain = shape;
      plain.epilogue.reset();
      plain.scales.reset();
      plain.fast_accum.reset();
      count(plain);
      if (shape.epilogue || shape.scales || shape.fast_accum) count(shape);
      for (const std::string& item : left_out) left_out_.add(item);
    } catch (const std::invalid_argument& error) {
      passed_over_.add(line, error.what());
    }
    if (shapes_.size() > max_shapes) {
      throw std::invalid_argument(
          fmt::format("{}:{}: over {} shapes; log a shorter run", source_, line, max_shapes));
    }
  }

  std::vector<Shape> finish(const Warn& warn) {
    if (shapes_.empty()) {
      throw std::invalid_argument(fmt::format(
          "{}: the log has no matrix product that can run; {}", source_,
          passed_over_.count() > 0 ? passed_over_.text("call")
                                   : "write it with CUBLASLT_LOG_LEVEL=2 or CUBLAS_LOGINFO_DBG=1"));
    }
    if (warn && passed_over_.count() > 0) warn(source_ + ": " + passed_over_.text("call"));
    if (warn && !left_out_.empty()) warn(source_ + ": the shapes leave out " + left_out_.text());
    return std::move(shapes_);
  }

 private:
  struct Seen {
    size_t index;
    int calls = 0;
  };

  void count(const Shape& shape) {
    const auto [entry, is_new] = seen_.try_emplace(key_of(shape), Seen{shapes_.size()});
    if (is_new) shapes_.push_back(shape);
    shapes_[entry->second.index].label = count_of(++entry->second.calls, "call");
  }

  std::string source_;
  std::map<std::string, Seen> seen_;
  std::vector<Shape> shapes_;
  PassedOver passed_over_;
  ShortList left_out_;
};

}  // namespace

bool is_cublas_log(std::string_view text) {
  return contains(text, call_marker) || contains(text, lt_marker);
}

std::vector<Shape> parse_cublas_log(std::string_view text, const std::string& source,
                                    const Warn& warn) {
  Collector collector(source);
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view from_here = text, line = take_line(text);
    if (contains(line, call_marker) && contains(keyword(after(line, " function ", "(")), "gemm")) {
      collector.add(read_cublas_call, from_here.substr(0, from_here.find(call_marker, line.size())),
                    number);
    } else if (contains(line, "[Trace]") && contains(line, "Matmul] ") &&
               contains(line, "Adesc=")) {
      collector.add(read_lt_call, line, number);
    }
  }
  return collector.finish(warn);
}

}  // namespace gemm::suites
