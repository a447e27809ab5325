// Scales and groups through the C and C++ APIs, against values worked out by hand.
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <climits>
#include <vector>

#include "device_memory.hpp"
#include "gemm/device.hpp"
#include "gemm/gemm.hpp"

namespace gemm {
namespace {

using Values = std::vector<float>;
using Fp8 = __nv_fp8_e4m3;
using Bf16 = __nv_bfloat16;

const Options on_host{1, 0, nullptr, "cpu_reference"};

Values floats(const std::vector<Bf16>& values) { return {values.begin(), values.end()}; }

/// Ones throughout, with a K of one block and two elements, and an N of one block and one column.
class ScaledApi : public ::testing::Test {
 protected:
  static constexpr int64_t m = 2, n = 129, k = 130;

  /// The first and the last element of each row.
  Values corners(const Scaling& scaling, bool by_columns = false) {
    Options options = on_host;
    options.scaling = scaling;
    Context().run(row_major(ones.data(), m, k), row_major(ones.data(), k, n),
                  by_columns ? col_major(c.data(), m, n) : row_major(c.data(), m, n), options);
    const int64_t down = by_columns ? 1 : n, across = by_columns ? m * (n - 1) : n - 1;
    return {c[0], c[across], c[down], c[down + across]};
  }

  template <class Change>
  gemm_status with(const Change& change) {
    gemm_call call = gemm_default_call();
    call.kernel = on_host.kernel;
    call.types = GEMM_E4M3;
    call.m = m, call.n = call.ldb = call.ldc = n, call.k = call.lda = k;
    call.a = call.b = ones.data();
    call.c = c.data();
    call.scales = GEMM_SCALES_BLOCK;
    call.scale_a = call.scale_b = {of_a.data(), 2, 1, 0};
    change(call);
    return gemm_run_ex(Context().get(), &call);
  }

  const std::vector<Fp8> ones = std::vector(2 * k * n, Fp8(1.0F));
  const Values of_a{1, 32, 0.5F, 4}, of_b{1, 0.25F, 2, 3};
  std::vector<Bf16> c = std::vector(m * n, Bf16(0.0F));
};

TEST_F(ScaledApi, EachKindAppliesInEitherLayout) {
  Values of_cols(n, 1);
  of_cols.back() = 0.5F;
  for (const bool by_columns : {false, true}) {
    EXPECT_EQ(corners({GEMM_SCALES_TENSOR, row_major(&of_a[3], 1, 1), row_major(&of_b[1], 1, 1)},
                      by_columns),
              Values(4, 130));
    EXPECT_EQ(
        corners({GEMM_SCALES_ROW, row_major(of_a.data(), m, 1, 2), row_major(of_cols.data(), 1, n)},
                by_columns),
        (Values{130, 65, 65, 32.5F}));
    // C[0][0] = 128 * 1 * 1 + 2 * 32 * 2, and C[1][128] = 128 * 0.5 * 0.25 + 2 * 4 * 3.
    EXPECT_EQ(
        corners({GEMM_SCALES_BLOCK, row_major(of_a.data(), m, 2), row_major(of_b.data(), 2, 2)},
                by_columns),
        (Values{256, 224, 80, 40}));
  }
}

TEST_F(ScaledApi, ScalesOfAnotherSizeAreRefused) {
  EXPECT_THROW(
      corners({GEMM_SCALES_BLOCK, row_major(of_a.data(), m, 1), row_major(of_b.data(), 2, 2)}),
      Error);
  EXPECT_THROW(
      corners({GEMM_SCALES_ROW, row_major(of_a.data(), m, 1), row_major(of_b.data(), 1, 2)}),
      Error);
}

TEST_F(ScaledApi, EachBadArgumentHasItsStatusAndLeavesCAlone) {
  EXPECT_EQ(with([](gemm_call& call) { call.scales = gemm_scales{4}; }), GEMM_BAD_SCALES);
  EXPECT_EQ(with([](gemm_call& call) { call.scales = GEMM_SCALES_NONE; }), GEMM_BAD_SCALES);
  EXPECT_EQ(with([](gemm_call& call) { call.types = GEMM_BF16; }), GEMM_BAD_SCALES);
  EXPECT_EQ(with([](gemm_call& call) { call.scale_a.data = nullptr; }), GEMM_BAD_SCALE_A);
  EXPECT_EQ(with([](gemm_call& call) { call.scale_a.k_step = 0; }), GEMM_BAD_SCALE_A);
  EXPECT_EQ(with([](gemm_call& call) { call.scale_b.line_step = -2; }), GEMM_BAD_SCALE_B);
  EXPECT_EQ(with([](gemm_call& call) { call.scale_b.line_step = INT64_MAX; }), GEMM_BAD_SCALE_B);
  EXPECT_EQ(with([](gemm_call& call) { call.fast_accum = 1; }), GEMM_BAD_FAST_ACCUM);

  const int32_t offsets[] = {1, 2};
  const auto group = [&](gemm_call& call) {
    call.groups = 2, call.offsets = offsets, call.stride_b = k * n, call.scale_b.stride = 4;
  };
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.offsets = nullptr; }), GEMM_BAD_OFFSETS);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.groups = 0; }), GEMM_BAD_GROUPS);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.groups = -1; }), GEMM_BAD_GROUPS);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.groups = 65537; }), GEMM_BAD_GROUPS);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.batch = 2; }), GEMM_BAD_BATCH);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.stride_b = 0; }), GEMM_BAD_STRIDE_B);
  EXPECT_EQ(with([&](gemm_call& call) { group(call), call.scale_b.stride = 0; }), GEMM_BAD_SCALE_B);
  EXPECT_EQ(with([&](gemm_call& call) {
              group(call), call.epilogue = GEMM_EPILOGUE_BIAS, call.bias = c.data();
            }),
            GEMM_BAD_EPILOGUE);
  EXPECT_EQ(floats(c), Values(m * n));
}

TEST(GroupedApi, EachGroupsRowsMeetItsOwnMatrixInEitherLayout) {
  const Values a{1, 2, 3}, b{10, 20, 30, 40, 50, 60};
  const int32_t offsets[] = {1, 1, 3};
  Options options = on_host;
  options.offsets = offsets;
  Values c(6);
  const auto weights = row_major(b.data(), 1, 2).batched(3);
  Context().run(row_major(a.data(), 3, 1), weights, row_major(c.data(), 3, 2), options);
  EXPECT_EQ(c, (Values{10, 20, 100, 120, 150, 180}));
  Context().run(row_major(a.data(), 3, 1), weights, col_major(c.data(), 3, 2), options);
  EXPECT_EQ(c, (Values{10, 100, 150, 20, 120, 180}));
}

template <class T>
std::shared_ptr<T> on_gpu(const std::vector<T>& values) {
  auto copy = testing::device_array<T>(values.size());
  check_cuda(cudaMemcpy(copy.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault),
             "copying");
  return copy;
}

TEST(GroupedApi, AGraphFollowsAnyOffsetsAndStaysInsideC) {
  if (!current_device().present()) GTEST_SKIP() << "needs a GPU";
  constexpr int64_t m = 300, n = 64, k = 16, groups = 3, margin = 256;
  // A is all ones and group g's B is all g + 1, so each row tells its group.
  std::vector<Bf16> weights;
  for (int g = 0; g < groups; ++g) weights.insert(weights.end(), k * n, Bf16(g + 1));
  const auto a = on_gpu(std::vector(m * k, Bf16(1))), b = on_gpu(weights);
  std::vector<Bf16> found((m + 2 * margin) * n);
  const auto c = on_gpu(found);
  const auto offsets = testing::device_array<int32_t>(groups);
  const auto stream = testing::non_blocking_stream();
  struct Case {
    std::vector<int32_t> offsets, ends;
  };
  for (const char* kernel : {"auto", "general"}) {
    Context context;
    Options options{1, 0, stream.get(), kernel};
    options.offsets = offsets.get();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "capturing");
    context.run(row_major(a.get(), m, k), row_major(b.get(), k, n).batched(groups),
                row_major(c.get() + margin * n, m, n), options);
    check_cuda(cudaStreamEndCapture(stream.get(), &graph), "capturing");
    check_cuda(cudaGraphInstantiate(&ready, graph), "capturing");
    for (const Case& item : std::vector<Case>{{{7, 200, 300}, {7, 200, 300}},
                                              {{0, 300, 300}, {0, 300, 300}},
                                              {{0, 0, 0}, {0, 0, 0}},
                                              {{5, 5, 141}, {5, 5, 141}},
                                              {{200, 100, 9999}, {200, 200, 300}},
                                              {{INT_MIN, INT_MAX, -1}, {0, 300, 300}}}) {
      check_cuda(cudaMemcpyAsync(offsets.get(), item.offsets.data(), groups * sizeof(int32_t),
                                 cudaMemcpyDefault, stream.get()),
                 "copying");
      check_cuda(cudaMemsetAsync(c.get(), 0, found.size() * sizeof(Bf16), stream.get()),
                 "clearing");
      check_cuda(cudaGraphLaunch(ready, stream.get()), "launching");
      check_cuda(cudaStreamSynchronize(stream.get()), "waiting");
      check_cuda(cudaMemcpy(found.data(), c.get(), found.size() * sizeof(Bf16), cudaMemcpyDefault),
                 "copying");
      Values expected(margin * n);
      for (int g = 0; g < groups; ++g)
        expected.resize((margin + item.ends[g]) * n, static_cast<float>(k * (g + 1)));
      expected.resize(found.size(), 0);
      EXPECT_TRUE(floats(found) == expected)
          << kernel << ' ' << ::testing::PrintToString(item.offsets);
    }
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
  }
}

}  // namespace
}  // namespace gemm
