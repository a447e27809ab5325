// Runs the oracle's passes and reference on the GPU. Only one tally a block reaches the host.
#include <algorithm>
#include <cstring>
#include <utility>

#include "gemm/cuda_check.hpp"
#include "oracle/backend.hpp"
#include "oracle/block_cache.hpp"
#include "oracle/gpu_reference.cuh"
#include "oracle/passes.hpp"

namespace gemm::oracle {
namespace {

constexpr int pass_threads = 256;
constexpr int64_t most_blocks = 1024;
constexpr int most_passes = 4;             // checking passes between two calls of finish()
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

/// Goes backwards, as work that is still running has most likely not reached the end of C.
template <class Pass>
__global__ void __launch_bounds__(pass_threads) run_pass(const Pass pass, Tally* of_block) {
  const Matrix& matrix = pass.matrix;
  const int64_t thread = int64_t{blockIdx.x} * pass_threads + threadIdx.x;
  Tally tally;
  for (int64_t offset = matrix.span + matrix.guard - 1 - thread; offset >= -matrix.guard;
       offset -= int64_t{gridDim.x} * pass_threads) {
    pass(offset, tally);
  }
  if (of_block == nullptr) return;
  merge_block(tally);
  if (threadIdx.x == 0) of_block[blockIdx.x] = tally;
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
  }

  std::shared_ptr<void> allocate(size_t bytes, bool exact) override {
    return allocate_device_block(bytes, exact);
  }

  void enqueue(const ContentsPass& pass, cudaStream_t stream) override {
    start(pass, pass.mode != ContentsPass::Mode::write, stream);
  }

  void enqueue(const ResultPass& pass, cudaStream_t stream) override { start(pass, true, stream); }

  void enqueue(const Reference& job, cudaStream_t stream) override {
    using namespace reference;
    for (const Lines& lines : {job.a, job.b}) {
      const int64_t all = lines.count * job.batch;
      const auto blocks = static_cast<unsigned>((all + lines_per_block - 1) / lines_per_block);
      measure_lines<<<blocks, threads, 0, stream>>>(lines, job.k, all);
    }
    const auto tiles = static_cast<unsigned>(tiles_of(job.a) * tiles_of(job.b) * job.batch);
    multiply<<<tiles, threads, 0, stream>>>(job);
    check_launch();
  }

  std::vector<Tally> finish() override {
    const std::vector<int64_t> blocks = std::exchange(pending_blocks_, {});
    check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
    std::vector<Tally> tallies(blocks.size());
    for (size_t pass = 0; pass < blocks.size(); ++pass) {
      for (int64_t i = 0; i < blocks[pass]; ++i) tallies[pass].merge(mailbox_->tallies[pass][i]);
    }
    return tallies;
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
    Tally tallies[most_passes][most_blocks];
    char watched[sizeof(float)];
  };

  template <class Pass>
  void start(const Pass& pass, bool checks, cudaStream_t stream) {
    const int64_t blocks = std::min(pass.matrix.extent() / (4 * pass_threads) + 1, most_blocks);
    Tally* tallies = nullptr;
    if (checks) {
      if (pending_blocks_.size() == most_passes) {
        throw Error(GEMM_INTERNAL_ERROR, "too many verification passes at once");
      }
      tallies = mailbox_->tallies[pending_blocks_.size()];
      pending_blocks_.push_back(blocks);
    }
    run_pass<<<static_cast<unsigned>(blocks), pass_threads, 0, stream>>>(pass, tallies);
    check_launch();
  }

  Mailbox* mailbox_ = nullptr;  // lives as long as the process
  std::vector<int64_t> pending_blocks_;
  const void* watched_ = nullptr;
  size_t watched_bytes_ = 0;
};

}  // namespace

Backend& gpu_backend() {
  static GpuBackend backend;
  return backend;
}

}  // namespace gemm::oracle
