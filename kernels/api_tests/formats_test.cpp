// Quantized formats through the C and C++ APIs, against values worked out by hand from the layouts
// of docs/quantized.md.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "gemm/gemm.hpp"

namespace gemm {
namespace {

using Bf16 = __nv_bfloat16;
using Bytes = std::vector<uint8_t>;

/// One row of A, which is 1 at k = 0, 16 at k = 1 and 256 at k = 32, times one column of B.
class FormatsApi : public ::testing::Test {
 protected:
  static constexpr int64_t k = 64;

  FormatsApi() {
    a[0] = 1.0F, a[1] = 16.0F, a[32] = 256.0F;
    options.kernel = "cpu_reference";
  }

  /// The low four bits of `first` are the code at k = 0, and those of `later` the one at k = 32.
  static std::vector<FourBitPair> codes(uint8_t first, uint8_t later) {
    std::vector<FourBitPair> all(k / 2);
    all[0].bits = first, all[16].bits = later;
    return all;
  }

  template <class Code>
  float times(const std::vector<Code>& b) {
    float c = 0;
    Context().run(row_major(a.data(), 1, k),
                  row_major(b.data(), 1, static_cast<int64_t>(b.size())).transposed(),
                  row_major(&c, 1, 1), options);
    return c;
  }

  template <class Code>
  gemm_status status_of(const std::vector<Code>& b) try {
    times(b);
    return GEMM_SUCCESS;
  } catch (const Error& error) {
    return error.status();
  }

  std::vector<Bf16> a = std::vector(k, Bf16(0.0F));
  const std::array<Bf16, 2> scales{Bf16(0.5F), Bf16(3.0F)};
  Options options;
};

TEST_F(FormatsApi, Int4IsInTwosComplementWithTheLowBitsFirst) {
  options.quantization = {GEMM_WEIGHTS_INT4, scales.data(), nullptr, 32};
  EXPECT_EQ(times(codes(0x78, 0x0f)), (-8 + 7 * 16) * 0.5F - 256 * 3);
  options.quantization.weight_group = -1;
  EXPECT_EQ(times(codes(0x78, 0x0f)), (-8 + 7 * 16 - 256) * 0.5F);
}

TEST_F(FormatsApi, Uint4LosesItsZeroPointBeforeItsScale) {
  const Bytes zero_points{9, 2};
  options.quantization = {GEMM_WEIGHTS_UINT4, scales.data(), zero_points.data(), 32};
  EXPECT_EQ(times(codes(0xf0, 0x07)), (-9 + 6 * 16) * 0.5F + 5 * 256 * 3);
}

TEST_F(FormatsApi, ByteWeightsHaveGroupsOrOneFp32Scale) {
  std::vector<int8_t> whole(k);
  whole[0] = -128, whole[32] = 127;
  options.quantization = {GEMM_WEIGHTS_INT8, scales.data(), nullptr, 32};
  EXPECT_EQ(times(whole), -64 + 127 * 256 * 3);

  std::vector fp8(k, __nv_fp8_e4m3(0.0F));
  fp8[1] = __nv_fp8_e4m3(-448.0F);
  const float scale = 0.25F;
  options.quantization = {GEMM_WEIGHTS_E4M3};
  options.scaling.b = row_major(&scale, 1, 1);
  EXPECT_EQ(times(fp8), -448 * 4);
}

TEST_F(FormatsApi, Fp4HasItsOwnValuesAndScales) {
  const Bytes powers{126, 130};
  options.quantization = {GEMM_WEIGHTS_MXFP4, powers.data()};
  EXPECT_EQ(times(codes(0xf1, 0x05)), (0.5F - 6 * 16) / 2 + 3 * 256 * 8);

  const Bytes e4m3{0x3c, 0, 0x7e, 0};  // 1.5 and 448
  const float global = 0.125F;
  options.quantization = {GEMM_WEIGHTS_NVFP4, e4m3.data()};
  options.scaling.b = row_major(&global, 1, 1);
  EXPECT_EQ(times(codes(0xf1, 0x05)), ((0.5F - 6 * 16) * 1.5F + 3 * 256 * 448) / 8);
}

TEST_F(FormatsApi, BothInputsMayHaveBlocks) {
  const auto left = codes(0x23, 0x07), right = codes(0x4a, 0x02);
  const Bytes of_a{127, 128}, of_b{129, 120};
  options.quantization.block_scale_a = of_a.data();
  options.quantization.block_scale_b = of_b.data();
  float c = 0;
  Context().run<GEMM_MXFP4>(row_major(left.data(), 1, k / 2),
                            row_major(right.data(), 1, k / 2).transposed(), row_major(&c, 1, 1),
                            options);
  EXPECT_EQ(c, (-1.5F + 2) * 4 + 6.0F / 64);
}

TEST_F(FormatsApi, Mxfp8HasAPowerOfTwoForEach32) {
  const std::vector x(k, __nv_fp8_e4m3(3.0F));
  const Bytes powers{127, 129};
  options.quantization.block_scale_a = options.quantization.block_scale_b = powers.data();
  float c = 0;
  Context().run<GEMM_MXFP8>(row_major(x.data(), 1, k), row_major(x.data(), 1, k).transposed(),
                            row_major(&c, 1, 1), options);
  EXPECT_EQ(c, 32 * 9 * (1 + 16));
}

TEST_F(FormatsApi, Int8IsExactBeyondFp32) {
  constexpr int64_t deep = 4099;
  const std::vector<int8_t> x(deep, 127);
  int32_t c = 2;
  const auto run = [&] {
    Context().run(row_major(x.data(), 1, deep), row_major(x.data(), deep, 1), row_major(&c, 1, 1),
                  options);
  };
  options.beta = 1;
  run();
  EXPECT_EQ(c, 127 * 127 * deep + 2);
  options.alpha = 0.5F;
  EXPECT_THROW(run(), Error);
}

TEST_F(FormatsApi, AnFp8OutputSaturates) {
  __nv_fp8_e4m3 c(0.0F);
  options.alpha = -1;
  Context().run(row_major(a.data(), 1, k), row_major(a.data(), k, 1), row_major(&c, 1, 1), options);
  EXPECT_EQ(static_cast<float>(c), -448);
}

TEST_F(FormatsApi, WhatIsMissingOrOutOfPlaceIsNamed) {
  const Bytes zero_points{0};
  const auto b = codes(0, 0);
  EXPECT_EQ(status_of(b), GEMM_BAD_WEIGHTS);
  for (const auto& [quantization, status] : std::vector<std::pair<Quantization, gemm_status>>{
           {{GEMM_WEIGHTS_INT4}, GEMM_BAD_BLOCK_SCALE_B},
           {{GEMM_WEIGHTS_UINT4, scales.data()}, GEMM_BAD_ZERO_POINTS},
           {{GEMM_WEIGHTS_INT4, scales.data(), zero_points.data()}, GEMM_BAD_ZERO_POINTS},
           {{GEMM_WEIGHTS_INT4, scales.data(), nullptr, 48}, GEMM_BAD_WEIGHT_GROUP},
           {{GEMM_WEIGHTS_MXFP4, scales.data(), nullptr, 64}, GEMM_BAD_WEIGHT_GROUP},
           {{GEMM_WEIGHTS_NVFP4, scales.data()}, GEMM_BAD_SCALE_B},
           {{GEMM_WEIGHTS_INT8, scales.data()}, GEMM_BAD_WEIGHTS}}) {
    options.quantization = quantization;
    EXPECT_EQ(status_of(b), status) << gemm_last_error();
  }
}

}  // namespace
}  // namespace gemm
