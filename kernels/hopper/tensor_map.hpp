// Describes a batch of matrices to TMA.
#pragma once

#include <cuda.h>

#include "gemm/problem.hpp"

namespace gemm::hopper {

struct Box {
  int cols, rows;  // in elements, at most 256 each
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  bool round_to_tf32 = false;
  bool in_words = false;  // the columns are bytes, of which TMA counts eight as one element
  int matrices = 1;
};

/// TMA's coordinates are 32-bit and its strides 40-bit. Alignment is a separate matter.
inline bool within_tma_range(const Storage& s) {
  constexpr int64_t max_extent = (int64_t{1} << 31) - 4096;  // leaves room for tiles past the edge
  constexpr int64_t max_stride = int64_t{1} << 37;
  return s.rows <= max_extent && s.cols <= max_extent && s.batch <= max_extent &&
         s.ld < max_stride && (s.batch == 1 || s.stride < max_stride);
}

/// Whether the map has a matrix for each product. If not, the batch coordinate must be 0.
inline bool has_batches(const Storage& s) { return s.batch > 1 && s.stride != 0; }

/// The rows of `storage` must be 16-byte aligned.
CUtensorMap make_tensor_map(const Storage& storage, const void* data, const Box& box);

}  // namespace gemm::hopper
