// The second kernel of split-K and stream-K: adds each shared tile's partial sums and updates C.
// No block waits for another and the order of addition is fixed, so results repeat bit for bit.
#pragma once

#include "device/tile_schedule.hpp"
#include "gemm/kernel.hpp"

namespace gemm {

/// Loads the kernel, so that a plan cannot fail between its launches. Returns whether it can
/// overlap.
bool prepare_reduction(const TileSchedule& schedule, const Problem& problem);

/// Enqueue it right after the kernel that wrote `partials`; it does nothing without shared tiles.
/// With `overlap` it starts early if that kernel has called let_next_kernel_start(). With
/// `transposed`, the schedule and the partial sums are of C's transpose. It applies the problem's
/// epilogue; a gated one only if its pairs lie along the rows of the sums.
void reduce_shared_tiles(const TileSchedule& schedule, const float* partials,
                         const Problem& problem, const Operands& operands, cudaStream_t stream,
                         bool overlap, bool transposed = false);

}  // namespace gemm
