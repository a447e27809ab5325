// Where wgmma_persistent finds the scales of FP8 operands, and when it applies them.
#pragma once

#include <cstdint>
#include <optional>

#include "device/math.hpp"
#include "gemm/problem.hpp"
#include "hopper/shared_layout.hpp"

namespace gemm::hopper {

enum class ScaleUse {
  none,
  at_end,     // one for each row and each column of the sums, after the last step
  by_row,     // in each step: one for each row, and one for every 64 columns
  by_column,  // in each step: one for each column, and one for every 64 rows
};

GEMM_HOST_DEVICE constexpr bool in_each_step(ScaleUse use) {
  return use == ScaleUse::by_row || use == ScaleUse::by_column;
}

/// Tiles must start at multiples of the columns that share a scale.
GEMM_HOST_DEVICE constexpr bool may_trim(ScaleUse use) { return use != ScaleUse::by_row; }

/// TMA starts at multiples of this many scales, and a group at any line. So that line's scale is
/// the stage's first only after a shift.
inline constexpr int scale_alignment = 4;
GEMM_HOST_DEVICE constexpr int scale_shift(int line) { return line & (scale_alignment - 1); }

/// A stage's scales: first those that each belong to one line, then those that 64 lines share.
inline constexpr int fine_scales = 128 + scale_alignment, coarse_scales = 4, coarse_lines = 64;
/// The lines that share a coarse scale wherever a tile of this many lies.
GEMM_HOST_DEVICE constexpr int coarse_run(int lines) {
  return lines % scale_block == 0 ? scale_block : coarse_lines;
}
/// With groups, a tile's first stage then has its PlaceInGroup.
inline constexpr int tile_place_byte = (fine_scales + coarse_scales) * sizeof(float);
inline constexpr int stage_scale_bytes = round_up(tile_place_byte + 16, box_alignment);

/// The grid as matrices with a row for each step, if it lies so and those rows are aligned.
inline std::optional<Storage> as_tma_rows(const ScaleGrid& grid, int alignment) {
  const int64_t ld = grid.depth > 1 ? grid.steps.k : round_up(grid.lines, scale_alignment);
  const Storage rows{Element::f32,  grid.depth,        grid.lines, ld,
                     grid.matrices, grid.steps.matrix, alignment};
  const bool side_by_side = (grid.lines == 1 || grid.steps.line == 1) && ld >= grid.lines;
  return side_by_side && rows.rows_aligned(16) ? std::optional(rows) : std::nullopt;
}

/// A ScaleGrid in 32 bits, for the rows or the columns of the sums.
struct ScaleSource {
  ScaleSource() = default;
  /// `lines` are the operand's, and the grid spans less than 2^31.
  ScaleSource(const float* data, const ScaleGrid& grid, int64_t lines)
      : first(grid.lines > 0 ? data : nullptr),
        line_step(static_cast<int>(grid.steps.line)),
        k_step(static_cast<int>(grid.steps.k)),
        matrix_step(static_cast<int>(grid.steps.matrix)),
        lines_log2(grid.lines_log2),
        last_line(static_cast<int>(lines - 1)) {}

  /// In the first step. Lines past the edge take the last one's.
  GEMM_HOST_DEVICE int offset(int matrix, int line) const {
    return matrix * matrix_step + ((line < last_line ? line : last_line) >> lines_log2) * line_step;
  }

  const float* first;  // null without scales
  int line_step, k_step, matrix_step;
  int lines_log2, last_line;
};

}  // namespace gemm::hopper
