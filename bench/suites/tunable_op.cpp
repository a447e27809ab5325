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

/// The types between an operator and its transposes, of which "Float8_e4m3fn" is one.
std::vector<std::string> types_in(const std::vector<std::string_view>& name) {
  std::vector<std::string> types;
  for (size_t i = 1; i + 1 < name.size(); ++i) {
    const bool goes_on = name[i].size() > 1 && is_digit(name[i][1]) && !types.empty();
    if (goes_on) {
      types.back() += fmt::format("_{}", name[i]);
    } else {
      types.emplace_back(name[i]);
    }
  }
  return types;
}

/// What a row says in terms of the row-major product.
struct Extras {
  bool has_bias = false;
  std::optional<Scales> scales;
};

/// "tn_M_N_K", then "_B_<batch>" if batched, then what older releases lack: "_ld_<A>_<B>_<C>", and
/// if scaled, "_rw_<1 for row scales>" and "_bias_<its type, or None>".
Extras read_signature(std::string_view signature, Operator kind, Row& row) {
  const bool batched = kind == Operator::batched, scaled = kind == Operator::scaled;
  const auto refusal = [&] {
    return std::invalid_argument(
        fmt::format("the signature is {}, not of the form tn_M_N_K{}_ld_A_B_C{}", quote(signature),
                    batched ? "_B_batch" : "", scaled ? "_rw_0_bias_None" : ""));
  };
  const std::vector<std::string_view> parts = split(signature, '_');
  size_t at = 0;
  const auto next = [&] {
    if (at == parts.size() || parts[at].empty()) throw refusal();
    return parts[at++];
  };
  const auto skip = [&](std::string_view key) {
    const bool is_next = at < parts.size() && keyword(parts[at]) == key;
    at += is_next ? 1 : 0;
    return is_next;
  };
  const auto set = [&](std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) row.set(column_named(key), next());
  };
  set({"transposes", "m", "n", "k"});
  if (batched && !skip("b")) throw refusal();
  if (batched) set({"batch"});
  if (skip("ld")) set({"lda", "ldb", "ldc"});

  Extras extras{kind == Operator::with_bias, std::nullopt};
  if (scaled) {
    const std::string_view rowwise = skip("rw") ? next() : "0";
    if (!is_one_of(rowwise, "0 1")) throw refusal();
    extras.scales = rowwise == "1" ? Scales::row : Scales::tensor;
    if (skip("bias")) {
      const std::string type = keyword(next());
      if (!is_one_of(type, "none bfloat16 half float")) throw refusal();
      extras.has_bias = type != "none";
    }
  }
  if (at != parts.size()) throw refusal();
  return extras;
}

/// Only these say what the signature leaves out.
void read_blas_parameters(const std::vector<std::string>& cells, Row& row) {
  for (const std::string& cell : cells) {
    for (const std::string_view pair : split(cell, ',')) {
      const std::vector<std::string_view> parts = split(pair, ':');
      if (parts.size() == 2 &&
          is_one_of(keyword(parts[0]), "stridea strideb stridec alpha beta ctype")) {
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
  const std::vector<std::string_view> name = split(record.cells[0], '_');
  const std::optional<Operator> kind = operator_named(name[0]);
  const std::vector<std::string> types = types_in(name);
  const std::vector<std::string_view> typed =
      kind == Operator::scaled ? split("a_type b_type out_dtype", ' ') : split("types", ' ');
  if (!kind || types.size() != typed.size() || record.cells.size() < 2) {
    throw std::invalid_argument(quote(record.cells[0]) +
                                " is not a TunableOp product followed by its signature");
  }
  Row row;
  for (size_t i = 0; i < types.size(); ++i) row.set(column_named(typed[i]), types[i]);
  const Extras extras = read_signature(record.cells[1], *kind, row);
  read_blas_parameters(record.cells, row);
  Shape shape = row.shape();
  shape.column_major = true;
  shape = in_row_major(shape);
  drop_unused_leading_dimensions(shape);
  if (extras.has_bias) shape.epilogue = Epilogue::bias;
  shape.scales = extras.scales;
  return shape;
}

}  // namespace gemm::suites
