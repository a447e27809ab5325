#include "gemm/operand_list.hpp"

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "gemm/input.hpp"

namespace gemm {
namespace {

Operand matrices(Role role, const Storage& s, bool by_columns) {
  if (by_columns)
    return {role, s.element, {s.batch, s.cols, s.rows}, {s.stride, 1, s.ld}, true, s.alignment};
  return {role, s.element, {s.batch, s.rows, s.cols}, {s.stride, s.ld, 1}, false, s.alignment};
}

Operand scales(Role role, const ScaleGrid& g) {
  const ScaleSteps& s = g.steps;
  Operand x{role,  Element::f32, {g.matrices, g.lines, g.depth}, {s.matrix, s.line, s.k},
            false, sizeof(float)};
  if (role == Role::scale_a) return x;
  std::swap(x.shape[1], x.shape[2]);
  std::swap(x.strides[1], x.strides[2]);
  return x;
}

template <class AnyOperands, class Action>
auto with_field(AnyOperands& o, Role role, const Action& action) {
  // clang-format off
  switch (role) {
    case Role::a: return action(o.a);
    case Role::b: return action(o.b);
    case Role::c: return action(o.c);
    case Role::d: return action(o.d);
    case Role::bias: return action(o.bias);
    case Role::scale_a: return action(o.scale_a);
    case Role::scale_b: return action(o.scale_b);
    case Role::block_scale_a: return action(o.block_scale_a);
    case Role::block_scale_b: return action(o.block_scale_b);
    case Role::zero_points: return action(o.zero_points);
    case Role::offsets: return action(o.offsets);
    case Role::packed_weights: return action(o.packed_weights);
  }
  // clang-format on
  __builtin_unreachable();
}

Input input_of(const Problem& p, const Operands& o, bool is_a) {
  const Storage s = is_a ? p.a() : p.b(), blocks = is_a ? p.block_scale_a() : p.block_scale_b();
  const bool along_k = p.k_is_contiguous(is_a);
  Input input{is_a ? o.a : o.b,          s.element,          size_of(s.element),
              codes_in(s.element) / 2,   along_k ? s.ld : 1, along_k ? 1 : s.ld,
              s.batch > 1 ? s.stride : 0};
  input.grid = is_a ? p.scale_a() : p.scale_b();
  if (input.grid.lines > 0) input.scales = is_a ? o.scale_a : o.scale_b;
  if (blocks.cols == 0) return input;
  const Format format = is_a ? p.format_a() : p.format_b();
  input.block_scales = is_a ? o.block_scale_a : o.block_scale_b;
  if (format.has_zero_points) input.zero_points = o.zero_points;
  input.blocks = {blocks.element, size_of(blocks.element),
                  blocks.cols == 1 ? 62 : __builtin_ctz(format.block), blocks.ld, blocks.stride};
  return input;
}

}  // namespace

Storage Operand::storage() const {
  if (is_fp32_scales(role)) {
    const int64_t span =
        ScaleGrid{shape[1], shape[2], shape[0], 0, {strides[1], strides[2], strides[0]}}.span();
    return {element, 1, span, std::max<int64_t>(span, 1), 1, 0, alignment};
  }
  const size_t outer = by_columns ? 2 : 1;
  return {element, shape[outer], shape[3 - outer], strides[outer], shape[0], strides[0], alignment};
}

std::vector<Operand> operands_of(const Problem& p) {
  std::vector all = {matrices(Role::a, p.a(), p.trans_a != p.column_major),
                     matrices(Role::b, p.b(), p.trans_b != p.column_major),
                     matrices(Role::c, p.c(), p.column_major)};
  if (p.has_d()) all.push_back(matrices(Role::d, p.d(), p.column_major));
  if (facts_of(p.epilogue).has_bias) all.push_back(matrices(Role::bias, p.bias(), false));
  const Format a = p.format_a(), b = p.format_b();
  if (a.scales != Scales::none) all.push_back(scales(Role::scale_a, p.scale_a()));
  if (b.scales != Scales::none) all.push_back(scales(Role::scale_b, p.scale_b()));
  if (a.block != 0) all.push_back(matrices(Role::block_scale_a, p.block_scale_a(), false));
  if (b.block != 0) all.push_back(matrices(Role::block_scale_b, p.block_scale_b(), true));
  if (a.has_zero_points || b.has_zero_points)
    all.push_back(matrices(Role::zero_points, p.zero_points(), b.has_zero_points));
  if (p.groups != 0)
    all.push_back(matrices(Role::offsets, {Element::i32, 1, p.groups, p.groups, 1, 0, 4}, false));
  return all;
}

void lay_out(Problem& p, const Operand& operand) {
  const auto& [role, element, shape, strides, by_columns, alignment] = operand;
  const std::tuple placed(strides[by_columns ? 2 : 1], strides[0], alignment);
  if (role == Role::a) std::tie(p.lda, p.stride_a, p.align_a) = placed;
  if (role == Role::b) std::tie(p.ldb, p.stride_b, p.align_b) = placed;
  if (role == Role::c) std::tie(p.ldc, p.stride_c, p.align_c) = placed;
  if (role == Role::d) std::tie(p.ldd, p.stride_d, p.align_d) = placed;
  if (role == Role::bias) p.align_bias = alignment;
  if (role == Role::scale_a) p.scale_a_steps = {strides[1], strides[2], strides[0]};
  if (role == Role::scale_b) p.scale_b_steps = {strides[2], strides[1], strides[0]};
}

std::optional<bool> belongs_to_a(Role role, const Problem& p) {
  if (role == Role::a || role == Role::scale_a || role == Role::block_scale_a) return true;
  if (role == Role::b || role == Role::scale_b || role == Role::block_scale_b) return false;
  return role == Role::zero_points ? std::optional(p.weights_in_a) : std::nullopt;
}

const void* address_of(const Operands& operands, Role role) {
  return with_field(operands, role, [](const void* field) { return field; });
}

void set_address(Operands& operands, Role role, const void* address) {
  with_field(operands, role, [address](auto& field) {
    field = static_cast<std::decay_t<decltype(field)>>(const_cast<void*>(address));
  });
}

Input input_a(const Problem& p, const Operands& o) { return input_of(p, o, true); }
Input input_b(const Problem& p, const Operands& o) { return input_of(p, o, false); }

}  // namespace gemm
