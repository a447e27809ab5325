// Where an operand's tile lies in shared memory. It keeps the orientation that it has in global
// memory, so it moves in 16-byte chunks whatever the transposes.
#pragma once

#include <cstdint>

#include "device/math.hpp"

namespace gemm::tensor {

/// `width` rows of A or columns of B, `k_bytes` deep. In a K-major tile, K is contiguous.
template <int element_size, int width, int k_bytes, bool is_k_major>
struct OperandTile {
  static constexpr bool k_major = is_k_major;
  static constexpr int element_bytes = element_size;
  static constexpr int k = k_bytes / element_bytes;
  static constexpr int chunk_elements = 16 / element_bytes;
  static constexpr int rows = k_major ? width : k;
  static constexpr int row_chunks = (k_major ? k : width) / chunk_elements;
};

/// One spare chunk after each row moves the next row to other banks.
template <class Shape>
struct Padded : Shape {
  static constexpr int pitch = (Shape::row_chunks + 1) * 16;
  static constexpr int bytes = Shape::rows * pitch;

  static GEMM_HOST_DEVICE uint32_t offset(uint32_t row, uint32_t chunk) {
    return row * pitch + chunk * 16;
  }
};

/// Permutes each row's chunks, so that the rows that a fragment reads together use all banks.
template <class Shape>
struct Swizzled : Shape {
  static constexpr int pitch = Shape::row_chunks * 16;
  static constexpr int bytes = Shape::rows * pitch;
  /// ldmatrix reads one chunk of eight rows, but transposes only 16-bit elements. Wider ones are
  /// read as words, from two chunks of four rows.
  static constexpr bool read_by_words = !Shape::k_major && Shape::element_bytes == 4;

  static GEMM_HOST_DEVICE uint32_t offset(uint32_t row, uint32_t chunk) {
    constexpr uint32_t permuted = Shape::row_chunks < 8 ? Shape::row_chunks : 8;
    const uint32_t line = row / (8 / permuted);
    return row * pitch + (chunk ^ (line * (read_by_words ? 2 : 1) % permuted)) * 16;
  }
};

}  // namespace gemm::tensor
