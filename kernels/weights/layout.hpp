// Where packed weights lie. A line is a column of op(B), a strip is 64 lines, and a cell is 128 of
// a strip's K with its scales: what one warpgroup multiplies in a step, and one copy brings.
//
// The cells lie as [matrix][strip][cell], and a LineFactor for each line follows them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "device/math.hpp"
#include "gemm/problem.hpp"

namespace gemm::weights {

inline constexpr int packed_alignment = 16;
inline constexpr int strip_lines = 64, cell_depth = 128;
/// Up to this many rows of op(A), a cell has fewer sums than weights.
inline constexpr int widest_scaling_sums = 64;

enum class Codes : int { int4, int8, e2m1, e4m3 };

/// A cell holds its codes, then a multiplier for each block of each line, then their zero points.
struct CellFormat {
  Codes codes;
  int blocks;  // 1, 4 or 8
  bool has_zero_points = false;

  GEMM_HOST_DEVICE constexpr int code_bits() const {
    return codes == Codes::int4 || codes == Codes::e2m1 ? 4 : 8;
  }
  /// MXFP4's are powers of two.
  GEMM_HOST_DEVICE constexpr int multiplier_size() const {
    return codes == Codes::e2m1 && blocks == 4 ? 1 : 2;
  }
  /// In place of the weights. Small floats without their gain would vanish in the sums.
  GEMM_HOST_DEVICE constexpr bool may_scale_sums() const {
    return blocks == 1 && codes != Codes::e4m3;
  }
  GEMM_HOST_DEVICE constexpr int multipliers_at() const {
    return strip_lines * cell_depth * code_bits() / 8;
  }
  GEMM_HOST_DEVICE constexpr int zero_points_at() const {
    return multipliers_at() + strip_lines * blocks * multiplier_size();
  }
  GEMM_HOST_DEVICE constexpr int bytes() const {
    return zero_points_at() + (has_zero_points ? strip_lines * blocks : 0);
  }
  /// The longest equal rows into which TMA can cut a cell, in whole cache lines if there are such.
  constexpr int row_bytes() const {
    constexpr int line = 128, longest = 2048;
    int row = longest;
    while (bytes() % row != 0) row -= bytes() % line == 0 ? line : packed_alignment;
    return row;
  }
};

/// What a line's sums are multiplied by: its FP32 scale, times the power of two that its
/// multipliers were divided by to fit 16 bits.
struct LineFactor {
  float factor;
  int shift;
};

/// Weights in A are those of a column-major problem, and this makes them B again.
inline Problem with_weights_in_b(const Problem& p) {
  if (!p.weights_in_a) return p;
  return p.column_major ? as_row_major(p) : as_column_major(p);
}

struct Layout {
  CellFormat cell;
  int64_t matrices, strips, cells;  // that differ; in a matrix; in a strip

  explicit Layout(const Problem& problem) : cell{} {
    const Problem p = with_weights_in_b(problem);
    const Format format = p.format_b();
    cell.codes = format.element == Element::i8       ? Codes::int8
                 : format.element == Element::e4m3   ? Codes::e4m3
                 : format.element == Element::e2m1x2 ? Codes::e2m1
                                                     : Codes::int4;
    cell.blocks = format.block == 0 || format.block >= cell_depth ? 1 : format.block > 16 ? 4 : 8;
    cell.has_zero_points = format.has_zero_points;
    const bool differ = p.stride_b != 0 || p.scale_b().steps.matrix != 0;
    matrices = differ ? p.b().batch : 1;
    strips = ceil_div(p.n, strip_lines);
    cells = ceil_div(p.k, cell_depth);
  }

  GEMM_HOST_DEVICE int64_t factors_at() const { return matrices * strips * cells * cell.bytes(); }
  GEMM_HOST_DEVICE int64_t lines() const { return matrices * strips * strip_lines; }
  int64_t bytes() const {
    return factors_at() + lines() * static_cast<int64_t>(sizeof(LineFactor));
  }
};

}  // namespace gemm::weights
