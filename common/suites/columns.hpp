// What the headings of a table, ours or another tool's, stand for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemm::suites {

// clang-format off
enum class Field {
  none,
  m, n, k,
  sizes,        // all three in one cell, in the order M, N, K
  named_sizes,  // all three in one cell, as "M=1, N=2, K=3"
  batch, lda, ldb, ldc, stride_a, stride_b, stride_c, alpha, beta, accumulate, epilogue, label,
  calls, scales, fast_accum, groups, group_multiple, routing,
  transposes, trans_a, trans_b, layout, layout_a, layout_b, layout_c,
  types, type_a, type_b, type_c, type_d, arithmetic, allow_tf32,
  out, weights, weight_group,
  // CUTLASS's profiler: operands such as "bf16:row", and what it says of the kernel.
  operand_a, operand_b, operand_c, operand_d, runtime_type_a, runtime_type_b,
  kind, operation, op_class,
  bias, activation,  // the two parts of an epilogue
  blas_scale,        // hipBLASLt's scaleA or scaleB
  // Epilogues, scales and groups that other tools define in their own ways.
  fusion, foreign_scales, foreign_groups,
  // What no kernel computes, unless the value turns it off.
  density, extra,
};
// clang-format on

inline bool is_size(Field field) {
  return field == Field::m || field == Field::n || field == Field::k || field == Field::sizes ||
         field == Field::named_sizes;
}

struct Column {
  Field field = Field::none;
  std::string name;  // for messages
  /// Of two columns for one field, the lower rank is read.
  enum Rank { own, foreign, guessed } rank = own;
};

/// Also takes the keys of --shapes.
Column column_named(std::string_view heading);

/// What a header says of all its rows.
struct Dialect {
  bool from_blas = false;  // they are calls of a BLAS library, and so column-major
  bool from_cutlass = false;
  bool m_per_group = false;
};

struct Header {
  std::vector<Column> columns;
  Dialect dialect;
};

/// Whether the cells name M, N and K, or with `joined_sizes` one column for all three.
bool is_header(const std::vector<std::string>& cells, bool joined_sizes);
/// Throws if two columns give the same field, or if a size is not counted in elements.
Header header_of(const std::vector<std::string>& cells, bool joined_sizes);

}  // namespace gemm::suites
