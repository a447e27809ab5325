// A row is "<operator>_<types>_<TRANSPOSES>,<signature>", then the fastest solution and its time if
// it was tuned, then "BLAS_PARAMS: - { key: value, ... }" with PYTORCH_TUNABLEOP_BLAS_LOG=1.
#include "suites/tunable_op.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>
#include <vector>

#include "plumbing/text.hpp"
#include "suites/row.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

using plumbing::split;

bool has_signature(const Record& record) {
  return record.cells.size() > 1 &&
         is_one_of(keyword(record.cells[1].substr(0, 2)), "nn nt tn tt") &&
         record.cells[1].find('_') == 2;
}

enum class Operator { plain, batched, with_bias, scaled };

std::optional<Operator> operator_named(std::string_view name) {
  const std::string word = keyword(name);
  if (word == "gemmtunableop") return Operator::plain;
  if (word == "gemmstridedbatchedtunableop") return Operator::batched;
  if (word == "gemmandbiastunableop") return Operator::with_bias;
  if (word == "scaledgemmtunableop") return Operator::scaled;
  return std::nullopt;
}

/// The words between underscores, of which a type such as "Float4_e2m1fn_x2" is one.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view part : split(text, '_')) {
    if (!words.empty() && starts_with(words.back(), "Float") && part.size() > 1 &&
        is_digit(part[1])) {
      words.back().append("_").append(part);
    } else {
      words.emplace_back(part);
    }
  }
  return words;
}

/// "tn_M_N_K", then keys with their values, in the order of PyTorch's GemmCommon.h. Which keys are
/// there depends on the operator, the release, and whether it is for CUDA or ROCm.
class Signature {
 public:
  Signature(std::string_view text, Row& row) : text_(text), words_(words_of(text)), row_(row) {}

  /// Gives the scales, if the operator has them.
  std::optional<Scales> read(Operator kind) {
    set({"transposes", "m", "n", "k"});
    if (kind == Operator::batched) {
      if (!skip("b")) throw refusal();
      set({"batch"});
    }
    if (skip("ld")) set({"lda", "ldb", "ldc"});
    if (skip("compute")) {
      if (keyword(next()) != "bf16x9" || !skip("r")) throw refusal();
      row_.set(column_named("accum"), "f32_split");
    }
    if (kind == Operator::with_bias) {
      if (skip("act")) set({"activation"});
      // Without a bias vector, the call adds a whole matrix.
      const bool adds_matrix = skip("bias");
      if (adds_matrix && !skip("none")) throw refusal();
      row_.set(column_named(adds_matrix ? "beta" : "bias"), "1");
    }
    const auto scales = kind == Operator::scaled ? std::optional(read_scaled()) : std::nullopt;
    if (at_ != words_.size()) throw refusal();
    return scales;
  }

 private:
  Scales read_scaled() {
    Scales scales = Scales::tensor;
    if (skip("rw") && next_flag()) scales = Scales::row;
    if (skip("a")) scales = read_cuda_scales();
    if (skip("bias")) {
      if (at_ < words_.size() && words_[at_] != "None" && !is_type(words_[at_])) throw refusal();
      set({"bias"});
    }
    if (skip("swz")) {
      row_.pass_over("the scales are swizzled, which no kernel reads");
      at_ = words_.size();
    }
    return scales;
  }

  Scales read_cuda_scales() {
    next();  // The types of A, B and C are those in the operator's name.
    std::string values;
    for (const std::string_view key : {"b", "c", "as", "bs", "ast", "bst"}) {
      if (!skip(key)) throw refusal();
      const std::string value = keyword(next());
      if (key.size() > 1) values += value;
    }
    // Of at::blas::ScalingType, 4 is 1 x 128 and 5 is 128 x 128. The weights are the call's A.
    Scales scales = Scales::tensor;
    if (values == "floatfloat11") {
      scales = Scales::row;
    } else if (values == "floatfloat54") {
      scales = Scales::block;
    } else if (values != "floatfloat00") {
      row_.pass_over("the scales are not FP32 ones by tensor, by row, or by 1x128 and 128x128");
    }
    if (skip("dscale") && next_flag()) row_.pass_over("D has a scale, which no kernel applies");
    // Block scales apply after each 128 of K, so the flag can change nothing there.
    const bool fast = skip("fast") && next_flag() && scales != Scales::block;
    row_.set(column_named("fast_accum"), fast ? "1" : "0");
    return scales;
  }

  std::invalid_argument refusal() const {
    return std::invalid_argument(
        fmt::format("the signature is {}, which {}; restore or remove the row", quote(text_),
                    at_ < words_.size() ? "cannot be read from " + quote(words_[at_]) + " on"
                                        : "is cut short"));
  }

  const std::string& next() {
    if (at_ == words_.size() || words_[at_].empty()) throw refusal();
    return words_[at_++];
  }

  bool skip(std::string_view word) {
    const bool is_next = at_ < words_.size() && keyword(words_[at_]) == word;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  bool next_flag() {
    if (skip("0")) return false;
    if (!skip("1")) throw refusal();
    return true;
  }

  void set(std::initializer_list<std::string_view> columns) {
    for (const std::string_view column : columns) {
      const std::string& value = next();
      if (value == "*") {
        row_.pass_over("a size is \"*\", which stands for any");
      } else {
        row_.set(column_named(column), value);
      }
    }
  }

  std::string_view text_;
  std::vector<std::string> words_;
  size_t at_ = 0;
  Row& row_;
};

/// Only these say what the signature leaves out.
void read_blas_parameters(const std::vector<std::string>& cells, Row& row) {
  for (const std::string& cell : cells) {
    for (const std::string_view pair : split(cell, ',')) {
      const std::vector<std::string_view> parts = split(pair, ':');
      if (parts.size() == 2 &&
          is_one_of(keyword(parts[0]), "stridea strideb stridec alpha beta ctype activation")) {
        row.set(column_named(parts[0]), trim(parts[1]));
      }
    }
  }
}

/// PyTorch records a tensor's stride even along a size of 1, where it may be anything.
void drop_unused_leading_dimensions(Shape& shape) {
  const auto drop = [](std::optional<int64_t>& ld, int64_t rows, int64_t cols, bool transposed) {
    if (transposed) std::swap(rows, cols);
    if (rows == 1 && ld < cols) ld.reset();
  };
  drop(shape.lda, shape.m, shape.k, shape.transposes->a);
  drop(shape.ldb, shape.k, shape.n, shape.transposes->b);
  drop(shape.ldc, shape.m, shape.n, false);
}

}  // namespace

bool is_tunable_op_row(const Record& record) {
  if (record.comment) return false;
  const std::string name = keyword(record.cells[0]);
  return name == "validator" ||
         (name.find("tunableop") != std::string::npos && has_signature(record));
}

std::optional<Shape> read_tunable_op_row(const Record& record) {
  // Titles and notes are passed over, but not what is left of a damaged product.
  const bool is_product = has_signature(record) || starts_with(record.cells[0], "Gemm") ||
                          keyword(record.cells[0]).find("tunableop") != std::string::npos;
  if (!is_product) return std::nullopt;
  const std::vector<std::string> name = words_of(record.cells[0]);
  const std::optional<Operator> kind = operator_named(name[0]);
  const std::vector<std::string_view> typed =
      kind == Operator::scaled ? split("a_type b_type out_dtype", ' ') : split("types", ' ');
  if (!kind || name.size() != typed.size() + 2 || record.cells.size() < 2) {
    throw std::invalid_argument(quote(record.cells[0]) +
                                " is not a TunableOp product followed by its signature");
  }
  Dialect dialect;
  dialect.from_blas = true;
  Row row(dialect);
  for (size_t i = 0; i < typed.size(); ++i) row.set(column_named(typed[i]), name[i + 1]);
  const std::optional<Scales> scales = Signature(record.cells[1], row).read(*kind);
  read_blas_parameters(record.cells, row);
  Shape shape = row.shape();
  drop_unused_leading_dimensions(shape);
  shape.scales = scales;
  return shape;
}

}  // namespace gemm::suites
