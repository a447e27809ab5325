#include "device/split_parts.hpp"

#include "device/elements.cuh"
#include "device/patches.cuh"
#include "device/split_value.cuh"

namespace gemm {
namespace {

using namespace patches;

/// Stores the parts of the four elements that the thread has from one pass, low part first.
template <class Run, int count>
__device__ __forceinline__ void store_parts(const Patch& patch, int pass,
                                            const Run (&parts)[count]) {
  const Job& job = patch.job;
  const auto spread = [](int64_t k) { return k + k / split_block * split_block * (count - 1); };
  const int64_t row = patch.row(pass), col = patch.offset() / 4;
  // K is padded with zeros to whole blocks; the other side ends with the matrix.
  if (job.k_major ? row >= job.rows || 4 * col >= round_up(job.row_bytes, split_block * 4)
                  : 4 * col >= job.row_bytes || row >= round_up(job.rows, split_block)) {
    return;
  }
  char* first = patch.result() + (job.k_major ? row * job.result_pitch + spread(col) * 2
                                              : spread(row) * job.result_pitch + col * 2);
  const int64_t part_bytes = split_block * (job.k_major ? 2 : job.result_pitch);
#pragma unroll
  for (int part = 0; part < count; ++part)
    *reinterpret_cast<Run*>(first + part * part_bytes) = parts[part];
}

__device__ __forceinline__ float element(const uint4& chunk, int i) {
  const uint32_t words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
  return __uint_as_float(words[i]);
}

__device__ __forceinline__ void split_into_bf16(const Patch& patch) {
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const uint4& chunk = patch.chunks[pass];
    uint32_t left[bf16_parts], right[bf16_parts];
    split_pair(element(chunk, 0), element(chunk, 1), left);
    split_pair(element(chunk, 2), element(chunk, 3), right);
    const uint2 parts[] = {{left[0], right[0]}, {left[1], right[1]}, {left[2], right[2]}};
    store_parts(patch, pass, parts);
  }
}

/// Of a power of two.
__device__ __forceinline__ float reciprocal(float unit) {
  return __uint_as_float(2 * __float_as_uint(1) - __float_as_uint(unit));
}

__device__ __forceinline__ void split_into_fp16(const Patch& patch, const LineUnits& units) {
  static_assert(passes == 4, "a thread has four lines: one for each pass, or for each column");
  const bool k_major = patch.job.k_major;
  float factors[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int64_t line = k_major ? patch.row(i) : patch.offset() / 4 + i;
    factors[i] =
        reciprocal(line < units.pitch ? units.first[patch.matrix * units.stride + line] : 1);
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    Vector<__half, 4> parts[fp16_parts];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float scaled = element(patch.chunks[pass], i) * (k_major ? factors[pass] : factors[i]);
      const __half high = __float2half_rn(scaled);
      parts[0].values[i] = __float2half_rn((scaled - __half2float(high)) * low_part_factor);
      parts[1].values[i] = high;
    }
    store_parts(patch, pass, parts);
  }
}

template <bool scanned>
__global__ void __launch_bounds__(threads, 4)
    split_patches(const __grid_constant__ Jobs jobs, const __grid_constant__ LineScales scales) {
  scanned ? let_next_kernel_start() : wait_and_let_next_start();
  const Patch patch(jobs);
  if constexpr (scanned) {
    wait_for_previous_kernel();
    if (scales.faults->fp16_suffices(scales.k))
      return split_into_fp16(patch, patch.is_second ? scales.b : scales.a);
  }
  split_into_bf16(patch);
}

auto split_function(const Repack& repack) {
  return repack.scans ? split_patches<true> : split_patches<false>;
}

}  // namespace

bool prepare_split(const Repack& repack) {
  if (repack.scans) prepare_scan();
  return is_hopper_code(load_kernel(address_of(split_function(repack))));
}

void split_operands(const Repack& repack, const Operands& operands, void* workspace,
                    cudaStream_t stream, bool overlap) {
  if (repack.scans) scan_lines(repack, operands, workspace, stream, overlap);
  const Jobs jobs = make_jobs(repack, operands, workspace);
  launch(split_function(repack), {jobs.grid(), threads, 0, 1, overlap}, stream, jobs,
         line_scales(repack, workspace));
}

std::string split_path(const Repack& repack, void* workspace, cudaStream_t stream) {
  const LineScales scales = line_scales(repack, workspace);
  if (scales.faults == nullptr) return "six_bf16";
  ScalingFaults faults{};
  check_cuda(cudaMemcpyAsync(&faults, scales.faults, sizeof faults, cudaMemcpyDeviceToHost, stream),
             "reading which products ran");
  check_cuda(cudaStreamSynchronize(stream), "waiting for a product");
  return faults.fp16_suffices(scales.k) ? "three_fp16" : "six_bf16";
}

}  // namespace gemm
