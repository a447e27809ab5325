// Packed weights through the C and C++ APIs.
#include <cuda_bf16.h>
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "device_memory.hpp"
#include "gemm/device.hpp"
#include "gemm/gemm.hpp"

namespace gemm {
namespace {

using Bf16 = __nv_bfloat16;
constexpr int64_t n = 200, k = 1312, blocks = k / 32, groups = 3;

template <class Action>
gemm_status status_of(const Action& action) try {
  action();
  return GEMM_SUCCESS;
} catch (const Error& error) {
  return error.status();
}

TEST(PackedApi, TheSizeIsLittleMoreThanTheWeights) {
  Options options;
  options.quantization = {GEMM_WEIGHTS_INT4};
  const auto b = row_major<const FourBitPair>(nullptr, 4096, 4096).transposed();
  const size_t bytes = packed_weights_size<Bf16>(b, options);
  EXPECT_EQ(bytes, 4096 * (8192 / 2 + 8192 / 128 * 2 + 8));
  EXPECT_EQ(packed_weights_size<Bf16>(b.batched(5), options), 5 * bytes);
  EXPECT_EQ(packed_weights_size<Bf16>(b.batched(5, 0), options), bytes);
}

TEST(PackedApi, WhatIsMissingIsNamed) {
  alignas(16) const FourBitPair codes[64] = {};
  alignas(16) char packed[32];
  const Bf16 scale(1.0F);
  const auto b = row_major(codes, 1, 64).transposed();
  Options options;
  const auto pack_to = [&](void* target) {
    return status_of([&] { pack_weights<Bf16>(b, target, options); });
  };
  EXPECT_EQ(pack_to(packed), GEMM_BAD_WEIGHTS);
  options.quantization = {GEMM_WEIGHTS_INT4};
  EXPECT_EQ(pack_to(packed), GEMM_BAD_BLOCK_SCALE_B);
  options.quantization = {GEMM_WEIGHTS_INT4, &scale};
  EXPECT_EQ(pack_to(nullptr), GEMM_BAD_PACKED_WEIGHTS);
  EXPECT_EQ(pack_to(packed + 8), GEMM_BAD_PACKED_WEIGHTS);
  EXPECT_EQ(gemm_pack_weights(nullptr, packed), GEMM_BAD_CALL);
}

/// Small whole numbers, whose sums are exact in any order, in memory that host and GPU share.
class PackedOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (current_device().capability < 80) GTEST_SKIP() << "needs a GPU from Ampere on";
  }

  template <class T>
  T* drawn(size_t count, int limit) {
    T* data = nullptr;
    check_cuda(cudaMallocManaged(&data, count * sizeof(T)), "allocating");
    owned_.emplace_back(data, cudaFree);
    for (size_t i = 0; i < count; ++i)
      data[i] = static_cast<T>(static_cast<float>(random_() % limit));
    return data;
  }

  void expect_as_reference(int64_t m, bool by_columns, bool grouped) {
    const auto a = row_major(drawn<Bf16>(m * k, 3), m, k);
    auto* codes = reinterpret_cast<FourBitPair*>(drawn<uint8_t>(groups * n * k / 2, 256));
    auto b = row_major(codes, n, k / 2).transposed().batched(grouped ? groups : 1);
    auto* ends = drawn<int32_t>(groups, 1);
    ends[0] = ends[1] = static_cast<int32_t>(m / 3), ends[2] = static_cast<int32_t>(m);
    Options options;
    options.offsets = grouped ? ends : nullptr;
    options.quantization = {GEMM_WEIGHTS_UINT4, drawn<Bf16>(groups * n * blocks, 3),
                            drawn<uint8_t>(groups * n * blocks, 16), 32};
    const auto run = [&](const char* kernel) {
      auto* c = drawn<float>(m * n, 9);
      options.kernel = kernel;
      Context().run(a, b, by_columns ? col_major(c, m, n) : row_major(c, m, n), options);
      check_cuda(cudaDeviceSynchronize(), "multiplying");
      return std::vector(c, c + m * n);
    };
    const std::vector<float> expected = run("cpu_reference");
    const auto packed = testing::device_array<char>(packed_weights_size<Bf16>(b, options));
    pack_weights<Bf16>(b, packed.get(), options);
    b.data = nullptr;
    options.quantization = {GEMM_WEIGHTS_UINT4, nullptr, nullptr, 32, nullptr, packed.get()};
    for (const char* kernel : {"auto", "mma_weights"})
      EXPECT_EQ(run(kernel), expected) << kernel << ' ' << m;
    EXPECT_EQ(status_of([&] { run("general"); }), GEMM_UNSUPPORTED);
  }

 private:
  std::mt19937 random_{29};
  std::vector<std::shared_ptr<void>> owned_;
};

TEST_F(PackedOnGpu, TheyNeedNeitherTheWeightsNorTheirScales) {
  for (const int64_t m : {1, 40, 300}) expect_as_reference(m, false, false);
}

TEST_F(PackedOnGpu, TheyServeAColumnMajorOutput) { expect_as_reference(21, true, false); }

TEST_F(PackedOnGpu, TheyHoldEveryGroup) { expect_as_reference(50, false, true); }

}  // namespace
}  // namespace gemm
