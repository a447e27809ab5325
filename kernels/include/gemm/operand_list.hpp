// A product as a list of operands and named attributes: the form in which it crosses the pack ABI
// and reaches Python, and over which code loops that handles every operand alike.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gemm/problem.hpp"

namespace gemm {

enum class Role : int {
  a,
  b,
  c,
  d,
  bias,
  scale_a,
  scale_b,
  block_scale_a,
  block_scale_b,
  zero_points,
  offsets,
  packed_weights,
};

/// As Operands names them.
inline constexpr std::array<std::string_view, 12> role_names = {"a",
                                                                "b",
                                                                "c",
                                                                "d",
                                                                "bias",
                                                                "scale_a",
                                                                "scale_b",
                                                                "block_scale_a",
                                                                "block_scale_b",
                                                                "zero_points",
                                                                "offsets",
                                                                "packed_weights"};
inline constexpr auto all_roles = first_values<Role, role_names.size()>();
inline std::string_view to_string(Role role) { return role_names.at(static_cast<size_t>(role)); }

inline bool is_fp32_scales(Role role) { return role == Role::scale_a || role == Role::scale_b; }

/// Matrices of elements, which lie as they do in the product: A's scales have a row for each row
/// of op(A), and B's a column for each column of op(B). A vector is one row.
struct Operand {
  Role role;
  Element element;
  std::array<int64_t, 3> shape, strides;  // of the matrices, their rows and their columns
  bool by_columns;                        // the columns are contiguous, and not the rows
  int alignment;

  /// FP32 scales, whose steps are free, count as one row.
  Storage storage() const;
};

/// Those that it has, in the order of their roles. It has D only with an epilogue. Packed
/// weights only repeat others, and are never listed.
std::vector<Operand> operands_of(const Problem& problem);

/// Whether the operand describes A, or else B. Nothing for the others.
std::optional<bool> belongs_to_a(Role role, const Problem& problem);

const void* address_of(const Operands& operands, Role role);
void set_address(Operands& operands, Role role, const void* address);

/// Calls `visit(name, field)` for all that neither the sizes nor the operands tell.
template <class AnyProblem, class Visit>
void for_each_attribute(AnyProblem& p, const Visit& visit) {
  visit("types", p.types);
  visit("column_major", p.column_major);
  visit("trans_a", p.trans_a);
  visit("trans_b", p.trans_b);
  visit("adds_c", p.adds_c);
  visit("epilogue", p.epilogue);
  visit("epilogue_on_rows", p.epilogue_on_rows);
  visit("scales", p.scales);
  visit("fast_accum", p.fast_accum);
  visit("groups", p.groups);
  visit("weights_in_a", p.weights_in_a);
  visit("group_multiple", p.group_multiple);
  visit("out", p.out);
  visit("weights", p.weights);
  visit("weight_group", p.weight_group);
  visit("packed", p.packed);
}

/// Has the problem, whose attributes are set, lay that operand out so.
void lay_out(Problem& problem, const Operand& operand);

}  // namespace gemm
