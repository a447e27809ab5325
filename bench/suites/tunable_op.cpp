// A row is "<operator>_<types>_<TRANSPOSES>,<signature>", then the fastest solution and its time if
// it was tuned, then "BLAS_PARAMS: - { key: value, ... }" with PYTORCH_TUNABLEOP_BLAS_LOG=1.
#include "suites/tunable_op.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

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

/// "tn_M_N_K", then "_B_<batch>" if batched, then "_ld_<A>_<B>_<C>", which older releases lack.
void read_signature(std::string_view signature, bool batched, Row& row) {
  const std::vector<std::string_view> parts = split(signature, '_');
  const size_t ld = batched ? 6 : 4;
  const bool has_lds = parts.size() == ld + 4 && keyword(parts[ld]) == "ld";
  if ((parts.size() != ld && !has_lds) || (batched && keyword(parts[4]) != "b")) {
    throw std::invalid_argument(
        fmt::format("the signature is {}, not of the form tn_M_N_K{}_ld_A_B_C", quote(signature),
                    batched ? "_B_batch" : ""));
  }
  const auto set = [&](std::string_view key, size_t part) {
    row.set(column_named(key), parts[part]);
  };
  set("transposes", 0);
  set("m", 1);
  set("n", 2);
  set("k", 3);
  if (batched) set("batch", 5);
  if (!has_lds) return;
  set("lda", ld + 1);
  set("ldb", ld + 2);
  set("ldc", ld + 3);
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
  const std::string kind = keyword(name[0]);
  if (kind == "scaledgemmtunableop") {
    throw std::invalid_argument(
        fmt::format("{} has scales, which are not read from this file; remove those rows, and give "
                    "their shapes in a table with a column \"scales\"",
                    quote(name[0])));
  }
  const bool has_bias = kind == "gemmandbiastunableop";
  const bool batched = kind == "gemmstridedbatchedtunableop";
  if ((!batched && !has_bias && kind != "gemmtunableop") || name.size() != 3 ||
      record.cells.size() < 2) {
    throw std::invalid_argument(quote(record.cells[0]) +
                                " is not a TunableOp product followed by its signature");
  }
  Row row;
  row.set(column_named("types"), name[1]);
  read_signature(record.cells[1], batched, row);
  read_blas_parameters(record.cells, row);
  Shape shape = row.shape();
  shape.column_major = true;
  shape = in_row_major(shape);
  drop_unused_leading_dimensions(shape);
  if (has_bias) shape.epilogue = Epilogue::bias;
  return shape;
}

}  // namespace gemm::suites
