// Runs the oracle's passes and reference on the GPU. Of a launch that passes, one number
// reaches the host.
#include <algorithm>
#include <cstring>

#include "gemm/cuda_check.hpp"
#include "gemm/device.hpp"
#include "oracle/backend.hpp"
#include "oracle/block_cache.hpp"
#include "oracle/gpu_reference.cuh"
#include "oracle/passes.hpp"

namespace gemm::oracle {
namespace {

constexpr int pass_threads = 256;
constexpr int64_t most_blocks = 1024;
constexpr long long hold_cycles = 200000;  // about 100 us

struct TallyWords {
  uint64_t words[sizeof(Tally) / sizeof(uint64_t)];
};

/// Leaves the merged tally of the first `lanes` lanes in lane 0.
__device__ void merge_lanes(Tally& tally, int lanes) {
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    auto other = same_bits<TallyWords>(tally);
#pragma unroll
    for (uint64_t& word : other.words) word = __shfl_down_sync(~0U, word, distance);
    tally.merge(same_bits<Tally>(other));
  }
}

/// Leaves the block's merged tally in thread 0.
__device__ void merge_block(Tally& tally) {
  constexpr int warps = pass_threads / 32;
  __shared__ TallyWords of_warp[warps];
  merge_lanes(tally, 32);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = same_bits<TallyWords>(tally);
  __syncthreads();
  if (threadIdx.x >= 32) return;
  tally = same_bits<Tally>(of_warp[threadIdx.x % warps]);
  merge_lanes(tally, warps);
}

/// Goes backwards, as work that is still running has most likely not reached the end of C. It is
/// not unrolled, so as to leave the timed kernel's code in the instruction cache.
template <class Pass, class Findings>
__device__ void visit(const Pass& pass, Findings& findings) {
  const Matrix& matrix = pass.matrix;
  const int64_t thread = int64_t{blockIdx.x} * pass_threads + threadIdx.x;
#pragma unroll 1
  for (int64_t offset = matrix.span + matrix.guard - 1 - thread; offset >= -matrix.guard;
       offset -= int64_t{gridDim.x} * pass_threads) {
    pass(offset, findings);
  }
}

/// `worst` holds the bits of a double that is not negative, which sort as it does.
template <class Pass>
__global__ void __launch_bounds__(pass_threads)
    run_pass(const __grid_constant__ Pass pass, unsigned long long* worst) {
  Alarm alarm;
  visit(pass, alarm);
#pragma unroll 1
  for (int distance = 16; distance > 0; distance /= 2) {
    alarm.worst = fmax(alarm.worst, __shfl_down_sync(~0U, alarm.worst, distance));
  }
  const auto bits = same_bits<unsigned long long>(alarm.worst);
  if (threadIdx.x % 32 == 0 && bits > __ldcg(worst)) atomicMax(worst, bits);
}

template <class Pass>
__global__ void __launch_bounds__(pass_threads)
    tally_pass(const __grid_constant__ Pass pass, Tally* of_block) {
  Tally tally;
  visit(pass, tally);
  merge_block(tally);
  if (threadIdx.x == 0) of_block[blockIdx.x] = tally;
}

__global__ void __launch_bounds__(pass_threads)
    update_lines(const __grid_constant__ UpdatePass pass) {
  const int64_t index = int64_t{blockIdx.x} * pass_threads + threadIdx.x;
  if (index < pass.count) pass(index);
}

__global__ void spin() {
  const long long start = clock64();
  while (clock64() - start < hold_cycles) {
  }
}

void check_launch() { check_cuda(cudaGetLastError(), "launching a verification kernel"); }

class GpuBackend final : public Backend {
 public:
  GpuBackend() {
    check_cuda(cudaHostAlloc(&mailbox_, sizeof(Mailbox), cudaHostAllocPortable),
               "allocating pinned memory for verification");
    check_cuda(cudaMalloc(&worst_, sizeof *worst_), "allocating memory for verification");
  }

  std::shared_ptr<void> allocate(size_t bytes, bool exact) override {
    return allocate_device_block(bytes, exact);
  }

  size_t free_bytes() override {
    size_t free = 0, total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
    return free;
  }

  void copy_in(void* target, const void* source, size_t bytes) override {
    check_cuda(cudaMemcpy(target, source, bytes, cudaMemcpyHostToDevice), "copying to the GPU");
    check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
  }

  void enqueue(const AnyPass& any, cudaStream_t stream) override {
    std::visit([&](const auto& pass) { start(pass, stream); }, any.pass);
  }

  void enqueue(const UpdatePass& pass, cudaStream_t stream) override {
    const auto blocks = static_cast<unsigned>((pass.count + pass_threads - 1) / pass_threads);
    update_lines<<<blocks, pass_threads, 0, stream>>>(pass);
    check_launch();
  }

  void enqueue(const Reference& job, cudaStream_t stream) override {
    using namespace reference;
    for (const Lines& lines : {job.a, job.b}) {
      const int64_t all = lines.all();
      const auto blocks = static_cast<unsigned>((all + lines_per_block - 1) / lines_per_block);
      measure_lines<<<blocks, threads, 0, stream>>>(lines, job.k, all);
    }
    const int64_t tiles = tiles_of(job, job.a) * tiles_of(job, job.b) * job.batch;
    const bool has_blocks = job.a.block_scales != nullptr || job.b.block_scales != nullptr;
    const auto kernel = has_blocks ? multiply<true> : multiply<false>;
    for (const Part& part : parts_of(tiles, job.k, sm_count_))
      kernel<<<static_cast<unsigned>(part.tiles), threads, 0, stream>>>(job, part);
    check_launch();
  }

  void clear_alarm(cudaStream_t stream) override {
    check_cuda(cudaMemsetAsync(worst_, 0, sizeof *worst_, stream), "starting a check");
  }

  Alarm finish() override {
    check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
    check_cuda(cudaMemcpy(&mailbox_->alarm, worst_, sizeof *worst_, cudaMemcpyDeviceToHost),
               "reading a check's result");
    return mailbox_->alarm;
  }

  Tally tally(const AnyPass& any) override {
    return std::visit([&](const auto& pass) { return tally_of(pass); }, any.pass);
  }

  void hold(cudaStream_t stream) override {
    spin<<<1, 1, 0, stream>>>();
    check_launch();
  }

  void watch(const Matrix& matrix, int64_t offset, cudaStream_t stream) override {
    watched_ = static_cast<const char*>(matrix.data) + offset * matrix.element_bytes;
    watched_bytes_ = matrix.element_bytes;
    check_cuda(
        cudaMemcpyAsync(mailbox_->watched, watched_, watched_bytes_, cudaMemcpyDefault, stream),
        "reading an element of C");
  }

  bool watched_element_changed() override {
    char now[sizeof(Mailbox::watched)];
    check_cuda(cudaMemcpy(now, watched_, watched_bytes_, cudaMemcpyDefault),
               "reading an element of C");
    return std::memcmp(now, mailbox_->watched, watched_bytes_) != 0;
  }

 private:
  /// Pinned host memory, which the GPU writes directly.
  struct Mailbox {
    Tally tallies[most_blocks];
    Alarm alarm;
    char watched[sizeof(float)];
  };

  static unsigned blocks_for(const Matrix& matrix) {
    return static_cast<unsigned>(std::min(matrix.extent() / (4 * pass_threads) + 1, most_blocks));
  }

  template <class Pass>
  void start(const Pass& pass, cudaStream_t stream) {
    run_pass<<<blocks_for(pass.matrix), pass_threads, 0, stream>>>(pass, worst_);
    check_launch();
  }

  template <class Pass>
  Tally tally_of(const Pass& pass) {
    const unsigned blocks = blocks_for(pass.matrix);
    tally_pass<<<blocks, pass_threads>>>(pass, mailbox_->tallies);
    check_launch();
    check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
    Tally all;
    for (unsigned i = 0; i < blocks; ++i) all.merge(mailbox_->tallies[i]);
    return all;
  }

  int sm_count_ = current_device().sm_count;
  // Both live as long as the process.
  Mailbox* mailbox_ = nullptr;
  unsigned long long* worst_ = nullptr;
  const void* watched_ = nullptr;
  size_t watched_bytes_ = 0;
};

}  // namespace

Backend& gpu_backend() {
  static GpuBackend backend;
  return backend;
}

}  // namespace gemm::oracle
