// gemm_call_cost: the host time of gemm_run beside that of cublasGemmEx, for a problem that they
// have seen and for one that they have not.
#include <cublas_v2.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "device_memory.hpp"
#include "gemm/device.hpp"
#include "gemm/gemm.hpp"
#include "gemm/problem.hpp"

namespace gemm::testing {
namespace {

constexpr int calls_per_burst = 50;  // far fewer than fill the launch queue, which would block
constexpr int bursts = 31;
constexpr int no_gpu_exit_code = 4;

double microseconds_per_call(int burst, const std::function<void(int)>& call) {
  check_cuda(cudaDeviceSynchronize(), "running a product");
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls_per_burst; ++i) call(burst * calls_per_burst + i);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / calls_per_burst;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error(GEMM_CUDA_ERROR, cublasGetStatusString(status));
}

/// Each call has `m_step` fewer rows than the one before.
void compare(const Context& context, cublasHandle_t cublas, cudaStream_t stream, const Problem& p,
             int m_step = 0) {
  const auto a = device_array<float>(p.a().span()), b = device_array<float>(p.b().span());
  const auto c = device_array<float>(p.c().span());
  const cudaDataType type = p.types == Types::f32 ? CUDA_R_32F : CUDA_R_16BF;
  const int m = static_cast<int>(p.m), n = static_cast<int>(p.n), k = static_cast<int>(p.k);
  const float alpha = 1, beta = 0;
  const auto ours = [&](int call) {
    detail::check(gemm_run(context.get(), nullptr, static_cast<gemm_types>(p.types), GEMM_ROW_MAJOR,
                           GEMM_NO_TRANS, GEMM_NO_TRANS, m - call * m_step, n, k, alpha, a.get(),
                           p.lda, b.get(), p.ldb, beta, c.get(), p.ldc, stream));
  };
  const auto theirs = [&](int call) {
    check_cublas(cublasGemmEx(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, m - call * m_step, k, &alpha,
                              b.get(), type, n, a.get(), type, k, &beta, c.get(), type, n,
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  std::vector<double> our_times, their_times;
  for (int burst = 0; burst < bursts; ++burst) {
    our_times.push_back(microseconds_per_call(burst, ours));
    their_times.push_back(microseconds_per_call(burst, theirs));
  }
  const std::string name = to_string(p) + (m_step > 0 ? ", a new M" : "");
  std::printf("%-32s %10.2f %14.2f\n", name.c_str(), median(our_times), median(their_times));
}

void compare_all() {
  const Context context;
  const auto stream = non_blocking_stream();
  cublasHandle_t cublas = nullptr;
  check_cublas(cublasCreate(&cublas));
  const std::shared_ptr<cublasContext> owner(cublas, cublasDestroy);
  check_cublas(cublasSetStream(cublas, stream.get()));
  std::printf("%-32s %10s %14s\n", "Host us per call", "gemm_run", "cublasGemmEx");
  for (const Types types : {Types::f32, Types::bf16}) {
    for (const Problem& problem :
         {dense_problem(types, 64, 64, 64), dense_problem(types, 1024, 1024, 1024),
          dense_problem(types, 16, 4096, 4096), dense_problem(types, 256, 256, 65536)}) {
      compare(context, cublas, stream.get(), problem);
    }
    compare(context, cublas, stream.get(), dense_problem(types, 1600, 4096, 4096), 1);
  }
}

}  // namespace
}  // namespace gemm::testing

int main() try {
  const gemm::Device device = gemm::current_device();
  std::printf("%s\n", device.name.c_str());
  if (!device.present()) return gemm::testing::no_gpu_exit_code;
  gemm::testing::compare_all();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_call_cost: %s\n", error.what());
  return 1;
}
