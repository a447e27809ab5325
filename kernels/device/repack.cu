// Every repacking works on patches of the source, a block to a patch, at the speed of memory.
#include <cuda_bf16.h>

#include <algorithm>

#include "device/divisor.hpp"
#include "device/elements.cuh"
#include "device/launch.cuh"
#include "device/repack.hpp"

namespace gemm {
namespace {

constexpr int threads = 256;
/// A thread takes 16 bytes from each of `passes` rows, all loaded before any is stored.
constexpr int passes = 4;
constexpr int chunk_bytes = 16;

/// One operand's copy. Lengths and pitches are in bytes.
struct Job {
  const char *source, *source_end;
  char* result;
  int64_t rows, row_bytes;
  int64_t source_pitch, result_pitch, source_stride, result_stride;
  Divisor matrix_patches, row_patches;
  int patches, width_log2;  // a patch is `1 << width_log2` chunks wide
  int element_bytes;
  Repacking repacking;
  bool k_major, aligned;
};

struct Jobs {
  Job first, second;
};

/// The word at a multiple of 4 bytes, whose last bytes may lie at or past `end` and are then not
/// read.
__device__ __forceinline__ uint32_t load_last_word(const char* word, const char* end) {
  uint32_t value = 0;
  for (int i = 0; i < 3 && word + i < end; ++i)
    value |= uint32_t{static_cast<uint8_t>(word[i])} << 8 * i;
  return value;
}

/// For each pass, the 16 bytes at `offset` of a row of any alignment. Rows past the matrix and
/// whole words past a row's end read as zeros. All loads are issued before any is used.
__device__ __forceinline__ void load_chunks(const Job& job, const char* source, int64_t first_row,
                                            int pass_rows, int64_t offset,
                                            uint4 (&chunks)[passes]) {
  const auto exists = [&](int pass) { return first_row + pass * pass_rows < job.rows; };
  const auto first_byte = [&](int pass) {
    return source + (first_row + pass * pass_rows) * job.source_pitch + offset;
  };
  const auto length = static_cast<int>(min(job.row_bytes - offset, int64_t{chunk_bytes}));
  if (length <= 0) return;
  if (job.aligned && length == chunk_bytes) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      if (exists(pass)) chunks[pass] = __ldg(reinterpret_cast<const uint4*>(first_byte(pass)));
    }
    return;
  }
  const auto skew = [&](int pass) {
    return static_cast<int>(reinterpret_cast<uintptr_t>(first_byte(pass)) % 4);
  };
  uint32_t words[passes][5] = {};
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const char* first = first_byte(pass) - skew(pass);
    const auto readable =
        static_cast<int>(min(job.source_end - first - 3, int64_t{length + skew(pass)}));
#pragma unroll
    for (int i = 0; i < 5; ++i) {
      if (exists(pass) && 4 * i < readable)
        words[pass][i] = __ldg(reinterpret_cast<const uint32_t*>(first) + i);
    }
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    uint32_t* w = words[pass];
    const char* first = first_byte(pass) - skew(pass);
    if (const int64_t left = job.source_end - first; exists(pass) && left < 20 && left % 4 != 0) {
      const uint32_t last = load_last_word(first + left / 4 * 4, job.source_end);
#pragma unroll
      for (int i = 0; i < 5; ++i) w[i] = i == left / 4 ? last : w[i];
    }
    const auto shifted = [&](int i) { return __funnelshift_r(w[i], w[i + 1], 8 * skew(pass)); };
    chunks[pass] = {shifted(0), shifted(1), shifted(2), shifted(3)};
  }
}

/// value = high + middle + low, exactly unless the low parts underflow. An infinity goes into the
/// low part, which only ever meets the other operand's high part, beside a high part of its sign:
/// in the high part it would meet zeros and give NaN.
__device__ __forceinline__ void split_value(float value, __nv_bfloat16& low, __nv_bfloat16& middle,
                                            __nv_bfloat16& high) {
  const bool infinite = isinf(value);
  const float finite = infinite ? copysignf(1, value) : value;
  high = fabsf(finite) < 0x1.fep127F ? __float2bfloat16_rn(finite) : __float2bfloat16_rz(finite);
  const float rest = finite - __bfloat162float(high);
  middle = __float2bfloat16_rn(rest);
  low = __float2bfloat16_rn(infinite ? value : rest - __bfloat162float(middle));
}

__device__ __forceinline__ void store_split(const Job& job, char* result, int64_t row,
                                            int64_t offset, const uint4& chunk) {
  const auto spread = [](int64_t k) {
    return k + k / split_block * split_block * (split_parts - 1);
  };
  // K is padded with zeros to whole blocks; the other side ends with the matrix.
  if (job.k_major ? row >= job.rows || offset >= round_up(job.row_bytes, split_block * 4)
                  : offset >= job.row_bytes || row >= round_up(job.rows, split_block)) {
    return;
  }
  const uint32_t words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
  Vector<__nv_bfloat16, 4> parts[split_parts];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    split_value(__uint_as_float(words[i]), parts[0].values[i], parts[1].values[i],
                parts[2].values[i]);
  }
  const int64_t col = offset / 4;
  char* first = result + (job.k_major ? row * job.result_pitch + spread(col) * 2
                                      : spread(row) * job.result_pitch + col * 2);
  const int64_t part_bytes = split_block * (job.k_major ? 2 : job.result_pitch);
#pragma unroll
  for (int part = 0; part < split_parts; ++part) {
    *reinterpret_cast<Vector<__nv_bfloat16, 4>*>(first + part * part_bytes) = parts[part];
  }
}

/// A transposed patch is 128 rows of 128 bytes. Each thread gathers 16 bytes of its columns.
constexpr int transposed_width_log2 = 3;
constexpr int transposed_rows = (threads >> transposed_width_log2) * passes;
using Patch = uint32_t[transposed_rows][33];

template <class T>
__device__ __forceinline__ void store_transposed(const Job& job, const Patch& patch, char* result,
                                                 int64_t first_row, int64_t first_offset) {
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
  __shared__ Patch patch;
  let_next_kernel_start();
  int index = static_cast<int>(blockIdx.x);
  const Job& job = index < jobs.first.patches ? jobs.first : jobs.second;
  if (index >= jobs.first.patches) index -= jobs.first.patches;
  const int matrix = job.matrix_patches.divide(index);
  index -= matrix * job.matrix_patches.value();
  const int patch_row = job.row_patches.divide(index);
  const int pass_rows = threads >> job.width_log2;
  const int64_t first_row = int64_t{patch_row} * pass_rows * passes;
  const int64_t first_offset = int64_t{index - patch_row * job.row_patches.value()} * chunk_bytes
                               << job.width_log2;
  const int own_row = static_cast<int>(threadIdx.x) >> job.width_log2;
  const int own_chunk = static_cast<int>(threadIdx.x) & ((1 << job.width_log2) - 1);
  const int64_t offset = first_offset + own_chunk * chunk_bytes;
  const char* source = job.source + matrix * job.source_stride;
  char* result = job.result + matrix * job.result_stride;

  uint4 chunks[passes] = {};
  load_chunks(job, source, first_row + own_row, pass_rows, offset, chunks);
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const int64_t row = first_row + pass * pass_rows + own_row;
    if (job.repacking == Repacking::split) {
      store_split(job, result, row, offset, chunks[pass]);
    } else if (job.repacking == Repacking::transpose) {
      uint32_t* words = &patch[pass * pass_rows + own_row][own_chunk * 4];
      words[0] = chunks[pass].x, words[1] = chunks[pass].y, words[2] = chunks[pass].z,
      words[3] = chunks[pass].w;
    } else if (row < job.rows && offset < job.row_bytes) {
      *reinterpret_cast<uint4*>(result + row * job.result_pitch + offset) = chunks[pass];
    }
  }
  if (job.repacking != Repacking::transpose) return;
  __syncthreads();
  if (job.element_bytes == 4)
    return store_transposed<uint32_t>(job, patch, result, first_row, first_offset);
  store_transposed<uint8_t>(job, patch, result, first_row, first_offset);
}

Job make_job(const RepackedOperand& operand, const void* given, void* workspace) {
  Job job{};
  if (operand.repacking == Repacking::none) return job;
  const Storage& from = operand.source;
  const Storage& to = operand.result;
  job.source = static_cast<const char*>(given);
  job.result = static_cast<char*>(workspace) + operand.offset;
  job.element_bytes = size_of(from.element);
  job.source_end = job.source + from.span() * job.element_bytes;
  job.aligned = from.rows_aligned(chunk_bytes);
  job.rows = from.rows;
  job.row_bytes = from.cols * job.element_bytes;
  job.source_pitch = from.ld * job.element_bytes;
  job.source_stride = from.stride * job.element_bytes;
  job.result_pitch = to.ld * size_of(to.element);
  job.result_stride = to.stride * size_of(to.element);
  job.repacking = operand.repacking;
  job.k_major = operand.source_k_major;

  const bool splits = job.repacking == Repacking::split;
  const int64_t rows = splits && !job.k_major ? round_up(from.rows, split_block) : from.rows;
  const int64_t cols = splits && job.k_major ? round_up(from.cols, split_block) : from.cols;
  const int64_t chunks = ceil_div(cols * job.element_bytes, chunk_bytes);
  while (job.width_log2 < 6 && (1 << job.width_log2) < chunks) ++job.width_log2;
  if (job.repacking == Repacking::transpose) job.width_log2 = transposed_width_log2;
  const int64_t row_patches = ceil_div(chunks, 1 << job.width_log2);
  const int64_t matrix_patches = row_patches * ceil_div(rows, (threads >> job.width_log2) * passes);
  job.row_patches = Divisor(static_cast<int>(row_patches));
  job.matrix_patches = Divisor(static_cast<int>(matrix_patches));
  job.patches = static_cast<int>(matrix_patches * (to.stride == 0 ? 1 : from.batch));
  return job;
}

}  // namespace

void prepare_repack(const Repack& repack) {
  if (repack.any()) load_kernel(address_of(repack_operands));
}

void run_repack(const Repack& repack, const Operands& operands, void* workspace,
                cudaStream_t stream) {
  if (!repack.any()) return;
  const Jobs jobs{make_job(repack.a, operands.a, workspace),
                  make_job(repack.b, operands.b, workspace)};
  launch(repack_operands, {dim3(jobs.first.patches + jobs.second.patches), threads}, stream, jobs);
}

}  // namespace gemm
