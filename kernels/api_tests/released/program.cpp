// Calls as the docs of release 2f535f2 and earlier showed them. Never adapt them to a change.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <array>
#include <cstdio>
#include <vector>

#include "gemm/gemm.hpp"

namespace {

constexpr const char* kernel = "cpu_reference";

bool plain_and_fused(gemm::Context& context) {
  const std::array<float, 4> x_data{1, 2, 3, 4}, w_data{5, 6, 7, 8}, residual{1, 1, 1, 1};
  const std::array<float, 2> bias{-30, 0};
  std::array<float, 4> y_data{1, 1, 1, 1};
  const auto x = gemm::row_major(x_data.data(), 2, 2), w = gemm::row_major(w_data.data(), 2, 2);
  const auto y = gemm::row_major(y_data.data(), 2, 2);
  context.run<GEMM_TF32>(x, w.transposed(), y, {2.0F, 1.0F, nullptr, kernel});
  if (y_data != std::array<float, 4>{35, 47, 79, 107}) return false;
  context.run_fused(x, w.transposed(), y,
                    {GEMM_EPILOGUE_BIAS_RELU, bias.data(), gemm::row_major(residual.data(), 2, 2)},
                    {1.0F, 1.0F, nullptr, kernel});
  return y_data == std::array<float, 4>{0, 24, 10, 54};
}

bool scaled_and_grouped(gemm::Context& context) {
  constexpr int64_t m = 2, n = 128, k = 128, groups = 2;
  const std::vector ones(groups * n * k, __nv_fp8_e4m3(1.0F));
  const std::array<float, 2> x_scales{1, 2}, w_scales{4, 8};
  const std::array<int32_t, groups> offsets{1, 2};
  std::vector y(m * n, __nv_bfloat16(0.0F));
  gemm::Options options;
  options.kernel = kernel;
  options.offsets = offsets.data();
  options.scaling = {
      GEMM_SCALES_BLOCK, gemm::row_major(x_scales.data(), m, k / 128),
      gemm::row_major(w_scales.data(), n / 128, k / 128).transposed().batched(groups)};
  context.run(gemm::row_major(ones.data(), m, k),
              gemm::row_major(ones.data(), n, k).transposed().batched(groups),
              gemm::row_major(y.data(), m, n), options);
  return static_cast<float>(y.front()) == 4 * k && static_cast<float>(y.back()) == 16 * k;
}

/// A program that was compiled then has a shorter gemm_call, with anything after it.
bool with_the_released_call(gemm_context* context) {
  const float x = 3, w = 5;
  float y = 0;
  gemm_call call = gemm_default_call();
  call.size = 280;
  std::memset(reinterpret_cast<char*>(&call) + call.size, 0xff, sizeof call - call.size);
  call.kernel = kernel;
  call.m = call.n = call.k = call.lda = call.ldb = call.ldc = 1;
  call.a = &x, call.b = &w, call.c = &y;
  static_assert(offsetof(gemm_call, offsets) == 272);
  return gemm_run_ex(context, &call) == GEMM_SUCCESS && y == 15;
}

}  // namespace

int main() try {
  gemm::Context context;
  context.set_workspace_limit(0);
  const bool right = plain_and_fused(context) && scaled_and_grouped(context) &&
                     with_the_released_call(context.get());
  return right && gemm_load_tuning(context.get(), nullptr) == GEMM_BAD_TUNING_TABLE ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
