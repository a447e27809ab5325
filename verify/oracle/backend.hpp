// Where a trial's memory lies and its passes run: on the host or on the GPU.
#pragma once

#include <cstddef>
#include <memory>

#include "oracle/matrix.hpp"
#include "oracle/tally.hpp"

namespace gemm::oracle {

struct AnyPass;
struct UpdatePass;

class Backend {
 public:
  virtual ~Backend() = default;

  /// Aligned to 256 bytes. Unless `exact`, it may be part of a larger, recycled block.
  virtual std::shared_ptr<void> allocate(size_t bytes, bool exact) = 0;
  virtual size_t free_bytes() = 0;
  /// From the host. The device is idle before and after.
  virtual void copy_in(void* target, const void* source, size_t bytes) = 0;

  virtual void enqueue(const Reference& reference, CUstream_st* stream) = 0;
  virtual void enqueue(const UpdatePass& pass, CUstream_st* stream) = 0;
  /// All of these report to one Alarm.
  virtual void enqueue(const AnyPass& pass, CUstream_st* stream) = 0;
  virtual void clear_alarm(CUstream_st* stream) = 0;
  /// Waits for the whole device.
  virtual Alarm finish() = 0;

  /// The same pass at length, on an idle device.
  virtual Tally tally(const AnyPass& pass) = 0;

  /// Stalls the stream for long enough that what follows is queued before any of it starts.
  virtual void hold(CUstream_st* /*stream*/) {}
  /// Notes an element as it stands at this point of the stream, without needing a free SM.
  virtual void watch(const Matrix& /*matrix*/, int64_t /*offset*/, CUstream_st* /*stream*/) {}
  /// After finish(): whether that element has changed since.
  virtual bool watched_element_changed() { return false; }
};

Backend& host_backend();
Backend& gpu_backend();

}  // namespace gemm::oracle
