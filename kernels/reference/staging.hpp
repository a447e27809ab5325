// What cuBLAS needs in the workspace before it can run groups. The values travel as parameters of a
// kernel, which is quicker than a copy from the host and can be captured in a graph.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

#include "gemm/scales.hpp"

namespace gemm::reference {

void put_pointers(const std::vector<const void*>& pointers, void* target, cudaStream_t stream);

/// Some rows' scales, and the float of the target at which their copy starts.
struct ScaleWindow {
  int32_t first_row, rows;
  int64_t place;
};

/// Copies each window's scales into the usual layout for so many rows.
void gather_scales(const std::vector<ScaleWindow>& windows, const float* scales,
                   const ScaleGrid& grid, float* target, cudaStream_t stream);

}  // namespace gemm::reference
