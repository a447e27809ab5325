#include "core/scale.hpp"

#include <algorithm>

#include "core/kernel_loading.hpp"
#include "gemm/cuda_check.hpp"
#include "gemm/elements.hpp"

namespace gemm {
namespace {

/// Scales elements first, first + step, ... of the batch, counted row by row.
template <class T>
__host__ __device__ void scale_elements(const Storage& s, T* c, float beta, int64_t first,
                                        int64_t step) {
  for (int64_t i = first; i < s.batch * s.rows * s.cols; i += step) {
    const int64_t row = i / s.cols;
    T& element = c[row / s.rows * s.stride + row % s.rows * s.ld + i % s.cols];
    element = static_cast<T>(beta == 0 ? 0.0F : beta * static_cast<float>(element));
  }
}

template <class T>
__global__ void scale(Storage s, T* c, float beta) {
  scale_elements(s, c, beta, int64_t{blockIdx.x} * blockDim.x + threadIdx.x,
                 int64_t{gridDim.x} * blockDim.x);
}

}  // namespace

void scale_on_host(const Storage& storage, void* c, float beta) {
  with_output_type(storage.element, [&](auto element) {
    scale_elements(storage, static_cast<decltype(element)*>(c), beta, 0, 1);
  });
}

void scale_on_device(const Storage& storage, void* c, float beta, cudaStream_t stream) {
  constexpr int threads = 256;
  const int64_t elements = storage.batch * storage.rows * storage.cols;
  const auto blocks = static_cast<unsigned>(std::min<int64_t>(elements / threads + 1, 1 << 16));
  with_output_type(storage.element, [&](auto element) {
    const auto kernel = scale<decltype(element)>;
    require_room_to_load(reinterpret_cast<const void*>(kernel));
    kernel<<<blocks, threads, 0, stream>>>(storage, static_cast<decltype(element)*>(c), beta);
  });
  check_cuda(cudaGetLastError(), "scaling C");
}

}  // namespace gemm
