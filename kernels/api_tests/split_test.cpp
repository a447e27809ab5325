// f32_split on inputs that tempt it to take FP16 parts, element by element against |A| |B|.
#include <cublas_v2.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "../device/tests/split_inputs.hpp"
#include "device_memory.hpp"
#include "gemm/device.hpp"
#include "gemm/loader.hpp"

namespace gemm::testing {
namespace {

constexpr int m = 1000, n = 1100, k = 1200;

template <class T>
std::shared_ptr<T> upload(const std::vector<T>& values) {
  auto data = device_array<T>(values.size());
  check_cuda(cudaMemcpy(data.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault),
             "uploading");
  return data;
}

template <class T>
std::vector<T> download(const std::shared_ptr<T>& c) {
  std::vector<T> values(size_t{m} * n);
  check_cuda(cudaMemcpy(values.data(), c.get(), values.size() * sizeof(T), cudaMemcpyDefault),
             "downloading");
  return values;
}

std::vector<float> transposed(const std::vector<float>& lines) {
  std::vector<float> result(lines.size());
  const size_t count = lines.size() / k;
  for (size_t i = 0; i < lines.size(); ++i) result[i % k * count + i / k] = lines[i];
  return result;
}

/// A times B's transpose in float64, of the elements or of their magnitudes.
std::vector<double> reference(const std::vector<float>& a, const std::vector<float>& b,
                              bool magnitudes) {
  const auto widened = [&](const std::vector<float>& values) {
    std::vector<double> wide(values.begin(), values.end());
    for (double& x : wide) x = magnitudes ? std::fabs(x) : x;
    return upload(wide);
  };
  const auto wide_a = widened(a), wide_b = widened(b), c = device_array<double>(size_t{m} * n);
  const double one = 1, zero = 0;
  cublasHandle_t handle = nullptr;
  EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cublasDgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, wide_b.get(), k,
                        wide_a.get(), k, &zero, c.get(), n),
            CUBLAS_STATUS_SUCCESS);
  std::vector<double> product = download(c);
  cublasDestroy(handle);
  return product;
}

class SplitOnGpu : public ::testing::TestWithParam<SplitInputs> {};

TEST_P(SplitOnGpu, TakesTheRightProductsAndIsAccurateInEveryElement) {
  if (current_device().capability != 90) GTEST_SKIP() << "needs a Hopper GPU";
  const std::vector<float> a = lines_of(GetParam().a, m, k, 1), b = lines_of(GetParam().b, n, k, 2);
  const std::vector<double> exact = reference(a, b, false), magnitude = reference(a, b, true);
  const PackContext context(Pack::builtin());
  for (const bool k_major : {true, false}) {
    const auto left = upload(k_major ? a : transposed(a));
    const auto right = upload(k_major ? b : transposed(b));
    const auto c = device_array<float>(size_t{m} * n);
    const Problem problem = dense_problem(Types::f32_split, m, n, k, !k_major, k_major);
    EXPECT_EQ(
        context.plan("auto", problem).run_for_path({left.get(), right.get(), c.get()}, nullptr),
        GetParam().fp16_suffices ? "three_fp16" : "six_bf16");
    const std::vector<float> result = download(c);
    size_t wrong = 0;
    // SGEMM guarantees only K roundoffs.
    for (size_t i = 0; i < result.size(); ++i)
      wrong += std::fabs(result[i] - exact[i]) <= 16 * 0x1p-24 * magnitude[i] ? 0 : 1;
    EXPECT_EQ(wrong, 0U) << to_string(problem);
  }
}

INSTANTIATE_TEST_SUITE_P(, SplitOnGpu, ::testing::ValuesIn(split_inputs()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace gemm::testing
