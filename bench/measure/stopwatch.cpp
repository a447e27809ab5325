#include "measure/stopwatch.hpp"

#include "gemm/cuda_check.hpp"

namespace gemm::measure {
namespace {

// About 2 ms. A launcher that waits for the device gets its turn after this, not a deadlock.
constexpr int64_t max_spin_cycles = 4'000'000;

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "creating a timing event");
  return {event, cudaEventDestroy};
}

std::shared_ptr<SpinFlags> make_spin_flags() {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, sizeof(SpinFlags), cudaHostAllocMapped),
             "allocating the spin kernel's flags");
  return {new (memory) SpinFlags{0, 0}, cudaFreeHost};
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
    : flusher_(device, cache), flags_(make_spin_flags()) {
  for (Lane& lane : lanes_) lane = {make_event(), make_event()};
  enqueue([](CUstream_st*) {}, 0);  // Loads the spin and flush kernels.
  collect(0);
}

void Stopwatch::enqueue(const Launch& launch, int lane) {
  Lane& events = lanes_[lane];
  const uint64_t ticket = ++enqueued_;
  flusher_.enqueue();
  enqueue_spin(flags_.get(), ticket, max_spin_cycles);
  check_cuda(cudaGetLastError(), "launching the spin kernel");
  check_cuda(cudaEventRecord(events.start.get(), nullptr), "recording the start event");
  launch(nullptr);
  check_cuda(cudaEventRecord(events.stop.get(), nullptr), "recording the stop event");
  events.late = flags_->expired == ticket;
  flags_->released = ticket;
}

Sample Stopwatch::collect(int lane) {
  const Lane& events = lanes_[lane];
  check_cuda(cudaEventSynchronize(events.stop.get()), "running a timed launch");
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, events.start.get(), events.stop.get()),
             "reading the timing events");
  return {milliseconds * 1e3, events.late};
}

}  // namespace gemm::measure
