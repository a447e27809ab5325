// Aligned and transposed copies.
#include "device/repack.hpp"

#include "device/elements.cuh"
#include "device/patches.cuh"
#include "device/split_parts.hpp"

namespace gemm {
namespace {

using namespace patches;

constexpr int transposed_rows = (threads >> transposed_width_log2) * passes;
using SharedPatch = uint32_t[transposed_rows][33];

/// Each thread gathers 16 bytes of its columns.
template <class T>
__device__ __forceinline__ void store_transposed(const Job& job, const SharedPatch& patch,
                                                 char* result, int64_t first_row,
                                                 int64_t first_offset) {
  constexpr int size = sizeof(T);
  constexpr int count = chunk_bytes / size;
  constexpr int runs = transposed_rows / count;
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const int index = pass * threads + static_cast<int>(threadIdx.x);
    const int col = index / runs;
    const int row = index % runs * count;
    Vector<T, count> run;
#pragma unroll
    for (int i = 0; i < count; ++i) run.values[i] = reinterpret_cast<const T*>(patch[row + i])[col];
    if (first_offset + col * size >= job.row_bytes || first_row + row >= job.rows) continue;
    char* target =
        result + (first_offset / size + col) * job.result_pitch + (first_row + row) * size;
    *reinterpret_cast<Vector<T, count>*>(target) = run;
  }
}

__global__ void __launch_bounds__(threads, 4) repack_operands(const __grid_constant__ Jobs jobs) {
  __shared__ SharedPatch shared;
  let_next_kernel_start();
  const Patch patch(jobs);
  const Job& job = patch.job;
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const uint4& chunk = patch.chunks[pass];
    if (job.repacking == Repacking::transpose) {
      uint32_t* words = &shared[pass * patch.pass_rows + patch.own_row][patch.own_chunk * 4];
      words[0] = chunk.x, words[1] = chunk.y, words[2] = chunk.z, words[3] = chunk.w;
    } else if (patch.row(pass) < job.rows && patch.offset() < job.row_bytes) {
      *reinterpret_cast<uint4*>(patch.result() + patch.row(pass) * job.result_pitch +
                                patch.offset()) = chunk;
    }
  }
  if (job.repacking != Repacking::transpose) return;
  __syncthreads();
  if (job.element_bytes == 4) {
    store_transposed<uint32_t>(job, shared, patch.result(), patch.first_row, patch.first_offset);
  } else {
    store_transposed<uint8_t>(job, shared, patch.result(), patch.first_row, patch.first_offset);
  }
}

}  // namespace

bool prepare_repack(const Repack& repack) {
  if (repack.splits()) return prepare_split(repack);
  if (repack.any()) load_kernel(address_of(repack_operands));
  return false;
}

void run_repack(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream, bool overlap) {
  if (repack.splits()) return split_operands(repack, operands, workspace, stream, overlap);
  if (!repack.any()) return;
  const Jobs jobs = make_jobs(repack, operands, workspace);
  launch(repack_operands, {jobs.grid(), threads}, stream, jobs);
}

}  // namespace gemm
