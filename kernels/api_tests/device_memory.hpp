// Owners of GPU memory and streams, for the programs in this folder.
#pragma once

#include <cuda_runtime.h>

#include <memory>

#include "gemm/cuda_check.hpp"

namespace gemm::testing {

template <class T>
std::shared_ptr<T> device_array(size_t count) {
  T* data = nullptr;
  check_cuda(cudaMalloc(&data, count * sizeof(T)), "allocating");
  return {data, cudaFree};
}

inline std::shared_ptr<CUstream_st> non_blocking_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace gemm::testing
