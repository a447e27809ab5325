// The values of a product's input in any format, for host and device code.
#pragma once

#include "gemm/elements.hpp"

namespace gemm {

/// Where one input's blocks lie among their scales, and among their zero points.
struct BlockGrid {
  Element element = {};  // of the scales
  int size = 0;          // of that; 0 without blocks
  int k_log2 = 0;
  int64_t line_step = 0, stride = 0;

  GEMM_ANYWHERE int64_t offset(int64_t matrix, int64_t line, int64_t k) const {
    return matrix * stride + line * line_step + (k >> k_log2);
  }
};

/// The rows of op(A) or the columns of op(B): lines of K values each.
struct Input {
  const void* data = nullptr;
  Element element = {};
  int size = 0, codes_log2 = 0;                   // of an element
  int64_t line_step = 0, k_step = 0, stride = 0;  // in elements
  const float* scales = nullptr;
  ScaleGrid grid = {};
  const void* block_scales = nullptr;
  const uint8_t* zero_points = nullptr;
  BlockGrid blocks = {};

  /// Of the element that holds this code. `matrix` is that of a batch or a group.
  GEMM_ANYWHERE int64_t offset(int64_t matrix, int64_t line, int64_t k) const {
    return matrix * stride + line * line_step + (k >> codes_log2) * k_step;
  }

  GEMM_ANYWHERE float scale(int64_t matrix, int64_t line, int64_t k) const {
    return scales != nullptr ? scales[grid.offset(matrix, line, k)] : 1;
  }

  /// As a double it is exact.
  template <class Real>
  GEMM_ANYWHERE Real value(int64_t matrix, int64_t line, int64_t k) const {
    const uint32_t bits = bits_at(data, size, offset(matrix, line, k));
    Real x = decode(element, codes_log2 == 0 ? bits : bits >> 4 * (k & 1) & 15);
    if (block_scales != nullptr) {
      const int64_t block = blocks.offset(matrix, line, k);
      if (zero_points != nullptr) x -= zero_points[block];
      x *= decode(blocks.element, bits_at(block_scales, blocks.size, block));
    }
    return x * scale(matrix, line, k);
  }
};

Input input_a(const Problem& problem, const Operands& operands);
Input input_b(const Problem& problem, const Operands& operands);

}  // namespace gemm
