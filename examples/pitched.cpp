// Matrices from cudaMallocPitch: the pitch, in elements, is the leading dimension.
#include <gemm/gemm.hpp>

#include "example.hpp"
#include "runtime.hpp"

namespace {

gemm::Matrix<float> upload_pitched(const std::vector<float>& values, int rows, int cols) {
  const size_t width = cols * sizeof(float);
  float* data = nullptr;
  size_t pitch = 0;
  gemm::check_cuda(cudaMallocPitch(&data, &pitch, width, rows), "allocating");
  gemm::check_cuda(cudaMemcpy2D(data, pitch, values.data(), width, width, rows, cudaMemcpyDefault),
                   "uploading");
  return gemm::row_major(data, rows, cols, static_cast<int64_t>(pitch / sizeof(float)));
}

bool example() {
  require_gpu();
  constexpr int m = 100, n = 70, k = 50;
  const std::vector<float> host_a = sample_matrix(m, k), host_b = sample_matrix(k, n);
  std::vector<float> host_c(m * n);
  const auto a = upload_pitched(host_a, m, k), b = upload_pitched(host_b, k, n);
  const auto c = upload_pitched(host_c, m, n);
  std::printf("Rows of C hold %d elements and lie %d apart.\n", n, static_cast<int>(c.ld));

  gemm::Context context;
  context.run(a, b, c);

  constexpr size_t width = n * sizeof(float);
  gemm::check_cuda(
      cudaMemcpy2D(host_c.data(), width, c.data, c.ld * sizeof(float), width, m, cudaMemcpyDefault),
      "reading C");
  for (const auto& matrix : {a, b, c}) cudaFree(matrix.data);
  return host_c == cpu_product(host_a, host_b, m, n, k);
}

}  // namespace

int main() { return run_example(example); }
