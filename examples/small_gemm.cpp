// A small SGEMM and HGEMM, printed beside the CPU's and cuBLAS's results.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <gemm/gemm.hpp>
#include <memory>

#include "example.hpp"
#include "runtime.hpp"

namespace {

constexpr int m = 3, n = 4, k = 5;

template <class T>
std::shared_ptr<T> upload(const std::vector<float>& values) {
  const std::vector<T> converted(values.begin(), values.end());
  const size_t bytes = values.size() * sizeof(T);
  T* data = nullptr;
  gemm::check_cuda(cudaMalloc(&data, bytes), "allocating");
  std::shared_ptr<T> owner(data, cudaFree);
  gemm::check_cuda(cudaMemcpy(data, converted.data(), bytes, cudaMemcpyDefault), "uploading");
  return owner;
}

template <class T>
std::vector<float> download(const T* c) {
  std::vector<T> values(m * n);
  gemm::check_cuda(cudaMemcpy(values.data(), c, m * n * sizeof(T), cudaMemcpyDefault), "reading C");
  return {values.begin(), values.end()};
}

/// cuBLAS is column-major, so it is asked for the transpose: B' A'.
void cublas_product(cudaDataType type, const void* a, const void* b, void* c) {
  const float alpha = 1, beta = 0;
  cublasHandle_t handle = nullptr;
  cublasStatus_t status = cublasCreate(&handle);
  if (status == CUBLAS_STATUS_SUCCESS) {
    status = cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, b, type, n, a, type, k,
                          &beta, c, type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    cublasDestroy(handle);
  }
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw gemm::Error(GEMM_CUDA_ERROR, cublasGetStatusString(status));
  }
}

void print_side_by_side(const std::vector<std::vector<float>>& matrices) {
  for (int row = 0; row < m; ++row) {
    for (const std::vector<float>& matrix : matrices) {
      for (int col = 0; col < n; ++col) std::printf("%5g", matrix[row * n + col]);
      std::printf("  |");
    }
    std::puts("");
  }
}

template <class T>
bool show(const char* title, cudaDataType cublas_type) {
  const std::vector<float> host_a = sample_matrix(m, k), host_b = sample_matrix(k, n);
  const std::vector<float> zeros(m * n), expected = cpu_product(host_a, host_b, m, n, k);
  const auto a = upload<T>(host_a), b = upload<T>(host_b);
  const auto ours = upload<T>(zeros), theirs = upload<T>(zeros);

  gemm::Context context;
  context.run(gemm::row_major(a.get(), m, k), gemm::row_major(b.get(), k, n),
              gemm::row_major(ours.get(), m, n));
  cublas_product(cublas_type, a.get(), b.get(), theirs.get());

  std::printf("%s\n%20s  |%20s  |%20s  |\n", title, "libgemm", "CPU", "cuBLAS");
  const std::vector<float> result = download(ours.get());
  print_side_by_side({result, expected, download(theirs.get())});
  return result == expected;
}

bool example() {
  require_gpu();
  const bool single_is_right = show<float>("SGEMM", CUDA_R_32F);
  return show<__half>("HGEMM", CUDA_R_16F) && single_is_right;
}

}  // namespace

int main() { return run_example(example); }
