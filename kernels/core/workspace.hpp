// Scratch memory for plans, safe on any number of streams and in graph capture.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>

namespace gemm {

/// The first stream to ask keeps one block, so that its calls cost no allocation. Every other
/// stream, and a graph being captured, gets a stream-ordered allocation for each call. Two streams
/// therefore never share bytes. Without memory pools every stream keeps a block, and a graph gets
/// none. What is held while no work is under way stays within the limit.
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

  Workspace(int device, size_t limit);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Lease lease(size_t bytes, cudaStream_t stream);
  /// If more than this is held, it waits for the device and frees it.
  void set_limit(size_t bytes);

 private:
  using StreamId = unsigned long long;
  struct Block {
    void* data = nullptr;
    size_t bytes = 0;
  };

  /// Creates the pool on the first call. False where there are no pools.
  bool open_pool();
  void* from_pool(size_t bytes, cudaStream_t stream) const;
  void* keep_from_pool(size_t bytes, cudaStream_t stream, StreamId id);
  void* keep_without_pool(size_t bytes, StreamId id);
  size_t held_bytes() const;
  bool free_all();

  int device_;
  size_t limit_;
  bool has_pools_ = false;
  cudaMemPool_t pool_ = nullptr;
  std::map<StreamId, Block> kept_;
};

}  // namespace gemm
