#include "measure/stopwatch.hpp"

#include <cudaTypedefs.h>

#include <algorithm>
#include <vector>

#include "gemm/cuda_check.hpp"

namespace gemm::measure {
namespace {

using subject::make_event;
using subject::microseconds_between;

constexpr int64_t spare_spin_cycles = 4'000'000;
constexpr double max_rest_us = 50'000, max_enqueue_us = 200'000;

std::shared_ptr<SpinFlags> make_spin_flags() {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, sizeof(SpinFlags), cudaHostAllocMapped),
             "allocating the spin kernel's flags");
  return {new (memory) SpinFlags{0, 0}, cudaFreeHost};
}

/// `version` is that of the function's type. The toolkit's own may be newer than the driver's.
template <class Function>
Function driver_function(const char* name, unsigned version) {
  void* address = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault),
             "finding a function of the driver");
  return reinterpret_cast<Function>(address);
}

CUcontext current_context() {
  static const auto get = driver_function<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent", 4000);
  CUcontext context = nullptr;
  get(&context);
  return context;
}

/// Whatever is enqueued from now on, on any stream, follows the event.
void hold_all_streams_for(cudaEvent_t event) {
  static const auto wait = driver_function<PFN_cuCtxWaitEvent_v12050>("cuCtxWaitEvent", 12050);
  if (wait(current_context(), event) == CUDA_SUCCESS) return;
  throw Error(GEMM_CUDA_ERROR, "cannot make every stream wait for an event");
}

/// The event follows all that has been enqueued so far, on any stream.
void record_after_all_streams(cudaEvent_t event) {
  static const auto record =
      driver_function<PFN_cuCtxRecordEvent_v12050>("cuCtxRecordEvent", 12050);
  if (record(current_context(), event) == CUDA_SUCCESS) return;
  throw Error(GEMM_CUDA_ERROR, "cannot record an event behind every stream");
}

}  // namespace

size_t flush_bytes(const Device& device, Cache cache) {
  // L2 does not evict in strict order of age, so reading its size once would leave lines behind.
  return cache == Cache::cold ? 3 * device.l2_bytes : 0;
}

CacheFlusher::CacheFlusher(const Device& device, Cache cache)
    : bytes_(flush_bytes(device, cache)), sm_count_(device.sm_count) {
  if (bytes_ == 0) return;
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes_), "allocating the buffer that flushes L2");
  zeros_.reset(memory, cudaFree);
  check_cuda(cudaMemset(memory, 0, bytes_), "clearing the buffer that flushes L2");
}

void CacheFlusher::enqueue() const {
  if (zeros_) enqueue_flush(zeros_.get(), bytes_, sm_count_);
}

Stopwatch::Stopwatch(const Device& device, Cache cache)
    : device_(device), cache_(cache), flusher_(device, cache), flags_(make_spin_flags()) {
  for (Lane& lane : lanes_) lane = {make_event(), make_event(), make_event()};
  // This also loads the kernels, which would otherwise wait for a spin to expire.
  std::vector<double> joins;
  for (int round = 0; round < 16; ++round) {
    rest();
    time(round, enqueue_mark);
    joins.push_back(microseconds_between(lane_->stop, lane_->all_streams));
  }
  constexpr double slack_us = 5;
  longest_join_us_ = 2 * interquartile_mean(joins) + slack_us;
}

void Stopwatch::hold() {
  const double us = std::min(3 * enqueue_us_, max_enqueue_us);
  enqueue_spin(flags_.get(), ticket_,
               spare_spin_cycles + static_cast<int64_t>(us * 1e3 * device_.clock_ghz));
}

void Stopwatch::rest() {
  const double us = std::min(rest_per_launch_time_(random_) * last_us_, max_rest_us);
  enqueue_rest(static_cast<int64_t>(us * 1e3 * device_.clock_ghz));
}

void Stopwatch::time(int round, const std::function<void()>& work,
                     const std::function<void()>& then) {
  // A pair of rounds has both orders, so that no events can favour a kernel.
  lane_ = &lanes_[round / 2 % lanes_.size()];
  flush();
  hold();
  const uint64_t ticket = ticket_++;
  check_cuda(cudaGetLastError(), "launching the spin kernel");
  check_cuda(cudaEventRecord(lane_->start.get(), nullptr), "recording the start event");
  hold_all_streams_for(lane_->start.get());
  work();
  check_cuda(cudaEventRecord(lane_->stop.get(), nullptr), "recording the stop event");
  record_after_all_streams(lane_->all_streams.get());
  late_ = flags_->expired == ticket;
  if (then) then();
  flags_->released = ticket;
}

Sample Stopwatch::read() {
  Sample sample{microseconds_between(lane_->start, lane_->stop), late_};
  const double join_us = microseconds_between(lane_->stop, lane_->all_streams);
  // After a late launch, the host's own delay lies between the two events.
  if (join_us > longest_join_us_ * (late_ ? 4 : 1)) {
    sample.us += join_us;
    sample.unjoined = !late_;
  }
  last_us_ = sample.us;
  return sample;
}

}  // namespace gemm::measure
