// The operands are random, as how fast a card runs under load depends on the power that it draws.
#include <cuda_bf16.h>

#include <cstdint>
#include <functional>

#include "gemm/cuda_check.hpp"
#include "measure/probes.hpp"
#include "measure/stopwatch.hpp"
#include "oracle/values.hpp"

namespace gemm::measure {
namespace {

constexpr int threads = 256;
constexpr int tile_words = 12 * 1024;  // 128 rows of A and 256 of B, each of 64 BF16 values
constexpr int tensor_steps = 320, fma_steps = 750;
constexpr size_t word_count = size_t{96} << 20, memory_bytes = word_count * sizeof(uint32_t);

__device__ float random_value(uint32_t index) { return oracle::Draw{oracle::mix(index)}.normal(); }

__device__ uint32_t random_pair(uint32_t index) {
  const __nv_bfloat162_raw pair =
      __floats2bfloat162_rn(random_value(2 * index), random_value(2 * index + 1));
  return pair.x | uint32_t{pair.y} << 16;
}

__global__ void fill(uint32_t* words, size_t count) {
  for (size_t i = size_t{blockIdx.x} * threads + threadIdx.x; i < count;
       i += size_t{gridDim.x} * threads) {
    words[i] = random_pair(static_cast<uint32_t>(i));
  }
}

#define EIGHT(p) #p "0," #p "1," #p "2," #p "3," #p "4," #p "5," #p "6," #p "7"
#define THIRTY_TWO(p) EIGHT(p##a) "," EIGHT(p##b) "," EIGHT(p##c) "," EIGHT(p##d)
#define SUMS THIRTY_TWO(sw) "," THIRTY_TWO(sx) "," THIRTY_TWO(sy) "," THIRTY_TWO(sz)
#define PRODUCT(adds)                                                             \
  "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" SUMS "}, a, b, " adds \
  ", 1, 1, 0, 0;"                                                                 \
  "add.u64 a, a, 2; add.u64 b, b, 2;"

/// Multiplies one tile in shared memory over and over, with the card's widest instruction.
__global__ void __launch_bounds__(threads, 1) tensor(const uint32_t* words, float* sink) {
  __shared__ alignas(1024) uint32_t tile[tile_words];
  for (int i = static_cast<int>(threadIdx.x); i < tile_words; i += threads) tile[i] = words[i];
  float sum = 0;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  // Rows of 128 bytes, swizzled, in groups of eight that lie 1024 bytes apart.
  const auto describe = [&](unsigned row) {
    const uint64_t address = __cvta_generic_to_shared(tile) + row * 128;
    return (address & 0x3ffff) >> 4 | uint64_t{1} << 16 | uint64_t{64} << 32 | uint64_t{1} << 62;
  };
  asm volatile(
      "{ .reg .f32 " SUMS "; .reg .b64 a, b; .reg .b32 step; .reg .pred adds, more;"
      "mov.b32 step, 0; again:"
      "mov.b64 a, %1; mov.b64 b, %2; setp.ne.b32 adds, step, 0;"
      "wgmma.fence.sync.aligned;" PRODUCT("adds") PRODUCT("1") PRODUCT("1") PRODUCT("1")
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"
      "add.s32 step, step, 1; setp.lt.s32 more, step, %3; @more bra.uni again;"
      "wgmma.wait_group.sync.aligned 0; mov.f32 %0, swa0; }"
      : "=f"(sum)
      : "l"(describe(threadIdx.x / 128 * 64)), "l"(describe(128)), "n"(tensor_steps)
      : "memory");
#else
  __syncthreads();
  float sums[16][4] = {};
  uint32_t operands[24];
#pragma unroll
  for (int i = 0; i < 24; ++i) operands[i] = tile[i * threads + threadIdx.x];
  for (int step = 0; step < 2 * tensor_steps; ++step) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const uint32_t *a = &operands[i / 4 * 4], *b = &operands[16 + i % 4 * 2];
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
          "{%8,%9}, {%0,%1,%2,%3};"
          : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    }
  }
#pragma unroll
  for (const auto& four : sums) sum += four[0];
#endif
  if (sum == 0.5F) *sink = sum;  // It keeps the work.
}

/// Outer products of 8 by 8 in registers.
__global__ void __launch_bounds__(threads, 2) fused_multiply_add(float* sink) {
  float a[8], b[8], sums[8][8] = {};
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    a[i] = random_value(16 * threadIdx.x + i);
    b[i] = random_value(16 * threadIdx.x + 8 + i);
  }
#pragma unroll 1
  for (int step = 0; step < fma_steps; ++step) {
#pragma unroll
    for (int i = 0; i < 128; ++i) {
      float& sum = sums[i / 8 % 8][i % 8];
      sum = fmaf(a[(i / 8 + i / 64) % 8], b[i % 8], sum);
    }
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) sum += sums[i / 8][i % 8];
  if (sum == 0.5F) *sink = sum;
}

__global__ void __launch_bounds__(threads) read(const uint4* vectors, size_t count, float* sink) {
  uint32_t bits = 0;
#pragma unroll 4
  for (size_t i = size_t{blockIdx.x} * threads + threadIdx.x; i < count;
       i += size_t{gridDim.x} * threads) {
    const uint4 value = vectors[i];
    bits += value.x ^ value.y ^ value.z ^ value.w;
  }
  if (bits == 1) *sink = 0;
}

__global__ void nothing() {}

}  // namespace

std::vector<std::pair<std::string, double>> run_probes(Stopwatch& stopwatch) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, memory_bytes + sizeof(float)) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  const std::shared_ptr<void> owner(memory, cudaFree);
  auto* words = static_cast<uint32_t*>(memory);
  auto* sink = reinterpret_cast<float*>(words + word_count);
  const int sms = stopwatch.device().sm_count;
  fill<<<8 * sms, threads>>>(words, word_count);

  const std::pair<const char*, std::function<void()>> probes[] = {
      {"tensor", [&] { tensor<<<sms, threads>>>(words, sink); }},
      {"fma", [&] { fused_multiply_add<<<2 * sms, threads>>>(sink); }},
      {"memory",
       [&] {
         read<<<8 * sms, threads>>>(static_cast<uint4*>(memory), memory_bytes / sizeof(uint4),
                                    sink);
       }},
      {"launch", [] { nothing<<<1, 1>>>(); }}};
  std::vector<std::pair<std::string, double>> times;
  for (const auto& [name, launch] : probes) {
    launch();
    if (cudaGetLastError() != cudaSuccess) continue;
    const auto sample = [&, &work = launch](size_t, int round) {
      stopwatch.rest();
      stopwatch.time(round, work);
      return stopwatch.read();
    };
    alternate(1, {0.02, 4}, sample);  // An idle card takes a while to reach its clock.
    times.emplace_back(name, alternate(1, {0.04, 8}, sample)[0].us);
  }
  return times;
}

}  // namespace gemm::measure
