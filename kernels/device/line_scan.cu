// Reads both FP32 operands once, to find their lines' units and whether FP16 parts suffice. All
// sums are of integers, so the outcome repeats bit for bit.
#include "device/barrier.cuh"
#include "device/divisor.hpp"
#include "device/launch.cuh"
#include "device/split_parts.hpp"

namespace gemm {
namespace {

constexpr int warps = scan_warps, threads = warps * warp_threads;

/// A block tallies one segment of K of a few lines: of 8 if they are K-major, with a warp to each,
/// and else of 32, with a lane of every warp to each.
struct Scan {
  const uint32_t* source;
  LineTally* tallies;  // by matrix, segment and line
  LineUnits units;
  int64_t ld, stride;
  Divisor matrix_blocks, row_blocks;
  int blocks;  // of tally_segments
  int lines, segments, matrices;
  bool k_major;
};

struct Scans {
  Scan a, b;
  ScalingFaults* faults;
  int k;
};

__global__ void __launch_bounds__(threads, 4) tally_segments(const __grid_constant__ Scans scans) {
  __shared__ LineTally of_warps[warps][warp_threads];
  let_next_kernel_start();
  if (blockIdx.x == 0 && threadIdx.x == 0) *scans.faults = {};
  // Backwards, so that the split starts with what is still in L2.
  int index = static_cast<int>(gridDim.x - 1 - blockIdx.x);
  const Scan& scan = index < scans.a.blocks ? scans.a : scans.b;
  if (index >= scans.a.blocks) index -= scans.a.blocks;
  const int matrix = scan.matrix_blocks.divide(index);
  index -= matrix * scan.matrix_blocks.value();
  const int down = scan.row_blocks.divide(index);
  const int along = index - down * scan.row_blocks.value();
  const int warp = warp_index(), lane = lane_index();
  const int segment = scan.k_major ? along : down;
  const int line = scan.k_major ? down * warps + warp : along * warp_threads + lane;
  const int k_step = scan.k_major ? warp_threads : warps;
  const int k = segment * k_step * scan_loads + (scan.k_major ? lane : warp);
  const int64_t step = scan.k_major ? k_step : k_step * scan.ld;
  const uint32_t* element =
      scan.source + matrix * scan.stride + (scan.k_major ? line * scan.ld + k : k * scan.ld + line);
  const int loads = line < scan.lines ? ceil_div(scans.k - k, k_step) : 0;

  uint32_t loaded[scan_loads] = {};
#pragma unroll
  for (int i = 0; i < scan_loads; ++i, element += step) {
    if (i < loads) loaded[i] = __ldg(element);
  }
  LineTally tally{};
#pragma unroll
  for (const uint32_t bits : loaded) tally.add(bits);

  if (scan.k_major) {
    tally = {__reduce_max_sync(~0U, tally.largest), __reduce_add_sync(~0U, tally.exponents),
             __reduce_add_sync(~0U, tally.normals)};
    if (lane != 0) return;
  } else {
    of_warps[warp][lane] = tally;
    __syncthreads();
    if (warp != 0) return;
    for (int other = 1; other < warps; ++other) tally.add(of_warps[other][lane]);
  }
  if (line < scan.units.pitch)
    scan.tallies[(int64_t{matrix} * scan.segments + segment) * scan.units.pitch + line] = tally;
}

/// A thread for each line; blockIdx.y says of which operand.
__global__ void __launch_bounds__(threads) judge_lines(const __grid_constant__ Scans scans) {
  let_next_kernel_start();
  const Scan& scan = blockIdx.y == 0 ? scans.a : scans.b;
  const int pitch = scan.units.pitch;
  const int64_t index = int64_t{blockIdx.x} * threads + threadIdx.x;
  const int64_t matrix = index / pitch;
  const LineTally* part = scan.tallies + index + matrix * (scan.segments - 1) * pitch;
  wait_for_previous_kernel();
  LineTally tally{};
  if (matrix < scan.matrices) {
#pragma unroll 8
    for (int segment = 0; segment < scan.segments; ++segment, part += pitch) tally.add(*part);
    scan.units.first[index] = tally.unit();
  }
  const LineFaults own = tally.faults(scans.k);
  const LineFaults of_warp{__reduce_max_sync(~0U, own.deficit), __reduce_max_sync(~0U, own.gaps)};
  if (lane_index() != 0) return;
  LineFaults& all = blockIdx.y == 0 ? scans.faults->a : scans.faults->b;
  atomicMax(&all.deficit, of_warp.deficit);
  atomicMax(&all.gaps, of_warp.gaps);
}

Scan make_scan(const RepackedOperand& operand, const void* given, LineUnits units,
               void* workspace) {
  const Storage& s = operand.source;
  Scan scan{};
  scan.source = static_cast<const uint32_t*>(given);
  scan.tallies =
      reinterpret_cast<LineTally*>(static_cast<char*>(workspace) + operand.tallies_offset);
  scan.units = units;
  scan.ld = s.ld;
  scan.stride = s.stride;
  scan.lines = static_cast<int>(operand.lines());
  scan.segments = static_cast<int>(scan_segments(operand));
  scan.matrices = static_cast<int>(operand.matrices());
  scan.k_major = operand.source_k_major;
  const int groups = ceil_div(scan.lines, scan.k_major ? warps : warp_threads);
  scan.row_blocks = Divisor(scan.k_major ? scan.segments : groups);
  scan.matrix_blocks = Divisor(scan.segments * groups);
  scan.blocks = scan.matrices * scan.matrix_blocks.value();
  return scan;
}

}  // namespace

void prepare_scan() {
  load_kernel(address_of(tally_segments));
  load_kernel(address_of(judge_lines));
}

void scan_lines(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream, bool overlap) {
  const LineScales scales = line_scales(repack, workspace);
  const Scans scans{make_scan(repack.a, operands.a, scales.a, workspace),
                    make_scan(repack.b, operands.b, scales.b, workspace), scales.faults, scales.k};
  launch(tally_segments, {dim3(scans.a.blocks + scans.b.blocks), threads}, stream, scans);
  const int64_t lines = std::max(int64_t{scans.a.matrices} * scales.a.pitch,
                                 int64_t{scans.b.matrices} * scales.b.pitch);
  launch(judge_lines,
         {dim3(static_cast<unsigned>(ceil_div(lines, threads)), 2), threads, 0, 1, overlap}, stream,
         scans);
}

}  // namespace gemm
