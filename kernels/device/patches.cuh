// Every repacking works on patches of the source, a block to a patch, at the speed of memory.
#pragma once

#include "device/divisor.hpp"
#include "device/launch.cuh"
#include "device/repack.hpp"

namespace gemm::patches {

inline constexpr int threads = 256;
/// A thread takes 16 bytes from each of `passes` rows, all loaded before any is stored.
inline constexpr int passes = 4;
inline constexpr int chunk_bytes = 16;
/// A transposed patch is 128 rows of 128 bytes.
inline constexpr int transposed_width_log2 = 3;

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

  dim3 grid() const { return dim3(first.patches + second.patches); }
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

/// This block's patch, and this thread's chunks of it.
struct Patch {
  __device__ __forceinline__ explicit Patch(const Jobs& jobs)
      : is_second(static_cast<int>(blockIdx.x) >= jobs.first.patches),
        job(is_second ? jobs.second : jobs.first),
        pass_rows(threads >> job.width_log2),
        own_row(static_cast<int>(threadIdx.x) >> job.width_log2),
        own_chunk(static_cast<int>(threadIdx.x) & ((1 << job.width_log2) - 1)) {
    int index = static_cast<int>(blockIdx.x) - (is_second ? jobs.first.patches : 0);
    matrix = job.matrix_patches.divide(index);
    index -= matrix * job.matrix_patches.value();
    const int patch_row = job.row_patches.divide(index);
    first_row = int64_t{patch_row} * pass_rows * passes;
    first_offset = int64_t{index - patch_row * job.row_patches.value()} * chunk_bytes
                   << job.width_log2;
    load_chunks(job, job.source + matrix * job.source_stride, row(0), pass_rows, offset(), chunks);
  }

  __device__ int64_t row(int pass) const { return first_row + pass * pass_rows + own_row; }
  __device__ int64_t offset() const { return first_offset + own_chunk * chunk_bytes; }
  __device__ char* result() const { return job.result + matrix * job.result_stride; }

  bool is_second;
  const Job& job;
  int pass_rows, own_row, own_chunk, matrix;
  int64_t first_row, first_offset;
  uint4 chunks[passes] = {};
};

inline Job make_job(const RepackedOperand& operand, const void* given, void* workspace) {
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
  job.patches = static_cast<int>(matrix_patches * operand.matrices());
  return job;
}

inline Jobs make_jobs(const Repack& repack, const Operands& operands, void* workspace) {
  return {make_job(repack.a, operands.a, workspace), make_job(repack.b, operands.b, workspace)};
}

}  // namespace gemm::patches
