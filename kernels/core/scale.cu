#include "core/scale.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <type_traits>

#include "core/kernel_loading.hpp"
#include "gemm/cuda_check.hpp"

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

template <class Action>
void with_typed_pointer(Element element, void* c, const Action& action) {
  if (element == Element::f32) return action(static_cast<float*>(c));
  if (element == Element::f16) return action(static_cast<__half*>(c));
  action(static_cast<__nv_bfloat16*>(c));
}

}  // namespace

void scale_on_host(const Storage& storage, void* c, float beta) {
  with_typed_pointer(storage.element, c,
                     [&](auto* typed) { scale_elements(storage, typed, beta, 0, 1); });
}

void scale_on_device(const Storage& storage, void* c, float beta, cudaStream_t stream) {
  constexpr int threads = 256;
  const int64_t elements = storage.batch * storage.rows * storage.cols;
  const auto blocks = static_cast<unsigned>(std::min<int64_t>(elements / threads + 1, 1 << 16));
  with_typed_pointer(storage.element, c, [&](auto* typed) {
    const auto kernel = scale<std::remove_pointer_t<decltype(typed)>>;
    require_room_to_load(reinterpret_cast<const void*>(kernel));
    kernel<<<blocks, threads, 0, stream>>>(storage, typed, beta);
  });
  check_cuda(cudaGetLastError(), "scaling C");
}

}  // namespace gemm
