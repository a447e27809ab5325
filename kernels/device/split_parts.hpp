// Repacking::split: FP32 operands as two scaled FP16 parts where a scan finds that those suffice,
// and else as three BF16 parts. The host never learns which.
#pragma once

#include <string>

#include "device/line_scales.hpp"
#include "device/repack.hpp"

namespace gemm {

/// The warps of one of the scan's blocks, and the elements that a thread tallies.
inline constexpr int scan_warps = 8, scan_loads = 32;

/// The parts into which the scan divides K.
inline int64_t scan_segments(const RepackedOperand& operand) {
  return operand.source_k_major ? ceil_div(operand.source.cols, warp_threads * scan_loads)
                                : ceil_div(operand.source.rows, scan_warps * scan_loads);
}

LineScales line_scales(const Repack& repack, void* workspace);

void prepare_scan();
void scan_lines(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream, bool overlap);

/// As prepare_repack() and run_repack().
bool prepare_split(const Repack& repack);
void split_operands(const Repack& repack, const Operands& operands, void* workspace,
                    cudaStream_t stream, bool overlap);

/// Waits for the stream, and names the products that the last launch in this workspace took.
std::string split_path(const Repack& repack, void* workspace, cudaStream_t stream);

}  // namespace gemm
