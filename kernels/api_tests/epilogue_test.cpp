// Epilogues through the C and C++ APIs, against values worked out by hand.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <vector>

#include "gemm/gemm.hpp"

namespace gemm {
namespace {

using Values = std::vector<float>;

const Options on_host{1, 0, nullptr, "cpu_reference"};
// Their product has the rows (1, -2) and (3, -5).
const Values a{1, 0, 1, 1}, b{1, -2, 2, -3}, bias{-2, 4};
const auto left = row_major(a.data(), 2, 2), right = row_major(b.data(), 2, 2);

void expect_near(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-5) << i;
}

TEST(FusedApi, TheBiasGoesByColumnsInEitherLayout) {
  for (const auto& [epilogue, r] : std::map<gemm_epilogue, Values>{
           {GEMM_EPILOGUE_BIAS, {-1, 2, 1, -1}},
           {GEMM_EPILOGUE_BIAS_RELU, {0, 2, 1, 0}},
           {GEMM_EPILOGUE_BIAS_GELU, {-0.158808F, 1.954598F, 0.841192F, -0.158808F}},
           {GEMM_EPILOGUE_BIAS_SILU, {-0.268941F, 1.761594F, 0.731059F, -0.268941F}}}) {
    Values d(4, NAN);
    Context().run_fused(left, right, row_major(d.data(), 2, 2), {epilogue, bias.data()}, on_host);
    expect_near(d, r);
    Context().run_fused(left, right, col_major(d.data(), 2, 2), {epilogue, bias.data()}, on_host);
    expect_near(d, {r[0], r[2], r[1], r[3]});
  }
}

TEST(FusedApi, SwigluPairsColumnsInEitherLayoutAndWithoutWorkspace) {
  for (const size_t limit : {1 << 20, 0}) {
    Context context;
    context.set_workspace_limit(limit);
    Values d(2);
    for (const auto& output : {row_major(d.data(), 2, 1), col_major(d.data(), 2, 1)}) {
      d.assign(2, NAN);
      context.run_fused(left, right, output, {GEMM_EPILOGUE_SWIGLU}, on_host);
      expect_near(d, {0.731059F * -2, 2.857722F * -5});
    }
  }
}

TEST(FusedApi, BetaMultipliesAnotherMatrixOrTheOutput) {
  const Options scaled{2, -1, nullptr, on_host.kernel};
  Values c{1, 2, NAN, 3, 4}, d(4, NAN);
  const auto addend = row_major(c.data(), 2, 2, 3), output = row_major(d.data(), 2, 2);
  Context().run_fused(left, right, output, {GEMM_EPILOGUE_NONE, nullptr, addend}, scaled);
  EXPECT_EQ(d, (Values{1, -6, 3, -14}));
  Context().run_fused(left, right, output, {GEMM_EPILOGUE_BIAS_RELU, bias.data()}, scaled);
  EXPECT_EQ(d, (Values{0, 6, 1, 8}));
  EXPECT_EQ(c[4], 4);
  EXPECT_THROW(
      Context().run_fused(left, right, row_major(d.data(), 2, 1), {GEMM_EPILOGUE_SWIGLU}, scaled),
      Error);
}

class CallEx : public testing::Test {
 protected:
  /// A valid one, without a C.
  gemm_call valid() {
    gemm_call call = gemm_default_call();
    call.kernel = on_host.kernel;
    call.m = call.n = call.k = call.lda = call.ldb = call.ldd = 2;
    call.a = a.data();
    call.b = b.data();
    call.epilogue = GEMM_EPILOGUE_BIAS;
    call.bias = bias.data();
    call.d = d.data();
    return call;
  }

  template <class Change>
  gemm_status with(const Change& change) {
    gemm_call call = valid();
    change(call);
    return gemm_run_ex(context.get(), &call);
  }

  Context context;
  Values d = Values(8);
};

TEST_F(CallEx, WithoutTermsTheEpilogueStillRuns) {
  ASSERT_EQ(with([](gemm_call& call) { call.k = 0; }), GEMM_SUCCESS);
  EXPECT_EQ(d, (Values{-2, 4, -2, 4, 0, 0, 0, 0}));
}

TEST_F(CallEx, WithoutADItWritesOverC) {
  const gemm_status status = with([](gemm_call& call) {
    std::swap(call.c, call.d);
    call.ldc = 4;
  });
  ASSERT_EQ(status, GEMM_SUCCESS);
  EXPECT_EQ(d, (Values{-1, 2, 0, 0, 1, -1, 0, 0}));
}

TEST_F(CallEx, EachBadArgumentHasItsStatusAndLeavesDAlone) {
  EXPECT_EQ(gemm_run_ex(context.get(), nullptr), GEMM_BAD_CALL);
  EXPECT_EQ(with([](gemm_call& call) { call.size = 0; }), GEMM_BAD_CALL);
  EXPECT_EQ(with([](gemm_call& call) { call.epilogue = gemm_epilogue{99}; }), GEMM_BAD_EPILOGUE);
  EXPECT_EQ(with([](gemm_call& call) { call.epilogue = gemm_epilogue{6}; }), GEMM_BAD_EPILOGUE);
  EXPECT_EQ(with([](gemm_call& call) { call.epilogue = GEMM_EPILOGUE_NONE; }), GEMM_BAD_BIAS);
  EXPECT_EQ(with([](gemm_call& call) { call.bias = nullptr; }), GEMM_BAD_BIAS);
  EXPECT_EQ(with([](gemm_call& call) { call.ldd = 1; }), GEMM_BAD_LDD);
  EXPECT_EQ(with([](gemm_call& call) { call.batch = 2; }), GEMM_BAD_STRIDE_D);
  EXPECT_EQ(with([](gemm_call& call) { call.beta = 1, call.ldc = 2; }), GEMM_BAD_C);
  EXPECT_EQ(with([](gemm_call& call) { call.beta = 1, call.ldc = 3, call.c = call.d; }),
            GEMM_BAD_D);
  const auto gate = [](gemm_call& call) {
    call.epilogue = GEMM_EPILOGUE_SWIGLU, call.bias = nullptr;
  };
  EXPECT_EQ(with([&](gemm_call& call) { gate(call), call.n = 1; }), GEMM_BAD_N);
  EXPECT_EQ(with([&](gemm_call& call) { gate(call), std::swap(call.c, call.d); }), GEMM_BAD_D);
  EXPECT_EQ(with([](gemm_call& call) { call.kernel = "cublas", call.m = -1; }), GEMM_BAD_M);
  EXPECT_EQ(d, Values(8));
}

TEST_F(CallEx, ALaterVersionsFieldIsNeverIgnored) {
  struct {
    gemm_call call;
    const void* scales;
  } later{valid(), nullptr};
  later.call.size = sizeof later;
  EXPECT_EQ(gemm_run_ex(context.get(), &later.call), GEMM_SUCCESS);
  later.scales = bias.data();
  EXPECT_EQ(gemm_run_ex(context.get(), &later.call), GEMM_UNSUPPORTED);
}

}  // namespace
}  // namespace gemm
