// The FP32 factors that quantized inputs are multiplied by. See docs/scaled.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gemm {

/// The values are those of gemm_scales.
enum class Scales : int {
  none,
  tensor,  // one for each matrix
  row,     // one for each row of op(A), and for each column of op(B)
  block,   // one for each 1 x 128 of op(A), and for each 128 x 128 of op(B)
};

inline constexpr std::array<Scales, 4> all_scales = {Scales::none, Scales::tensor, Scales::row,
                                                     Scales::block};
inline constexpr int scale_block_log2 = 7;
inline constexpr int scale_block = 1 << scale_block_log2;

/// Throws GEMM_BAD_SCALES for a value that is none of them.
std::string_view to_string(Scales scales);

/// The floats from one scale to the next. A line is a row of op(A) or a column of op(B).
struct ScaleSteps {
  int64_t line = 0, k = 0, matrix = 0;

  bool operator==(const ScaleSteps& other) const {
    return line == other.line && k == other.k && matrix == other.matrix;
  }
};

/// Where one input's scales lie.
struct ScaleGrid {
  int64_t lines = 0, depth = 0, matrices = 0;  // how many there are each way; 0 without scales
  int lines_log2 = 0;                          // of the lines that share one
  ScaleSteps steps;                            // 0 wherever there is only one

  /// The place of the scale of a line's kth element.
#ifdef __CUDACC__
  __host__ __device__
#endif
      int64_t offset(int64_t matrix, int64_t line, int64_t k) const {
    return matrix * steps.matrix + (line >> lines_log2) * steps.line +
           (k >> scale_block_log2) * steps.k;
  }

  /// Floats from the first to one past the last.
  int64_t span() const {
    if (lines == 0 || depth == 0 || matrices == 0) return 0;
    return (matrices - 1) * steps.matrix + (lines - 1) * steps.line + (depth - 1) * steps.k + 1;
  }
};

}  // namespace gemm
