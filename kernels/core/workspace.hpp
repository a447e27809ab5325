// Scratch memory for plans, safe on any number of streams and in graph capture.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace gemm {

/// The first stream to ask keeps one block, so that its calls cost no allocation. Every other
/// stream, and a graph being captured, gets a stream-ordered allocation for each call. Two streams
/// therefore never share bytes.
class Workspace {
 public:
  /// Memory for the work that is enqueued while it lives.
  class Lease {
   public:
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    /// Null if the memory could not be had.
    void* data() const { return data_; }

   private:
    friend class Workspace;
    Lease(void* data, bool owned, cudaStream_t stream)
        : data_(data), owned_(owned), stream_(stream) {}

    void* data_;
    bool owned_;
    cudaStream_t stream_;
  };

  explicit Workspace(int device) : device_(device) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Lease lease(size_t bytes, cudaStream_t stream);

 private:
  void* allocate(size_t bytes, cudaStream_t stream);

  int device_;
  cudaMemPool_t pool_ = nullptr;
  void* kept_ = nullptr;
  size_t kept_bytes_ = 0;
  unsigned long long kept_stream_ = 0;
};

}  // namespace gemm
