// The C and C++ APIs through cpu_reference, which needs no GPU.
#include <gtest/gtest.h>

#include <functional>
#include <future>
#include <vector>

#include "gemm/gemm.hpp"

namespace gemm {
namespace {

using Values = std::vector<float>;

const Options on_host{1, 0, nullptr, "cpu_reference"};
const Values a{1, 2, 3, 4, 5, 6};             // 2 x 3
const Values b{7, 8, 9, 10, 11, 12};          // 3 x 2
const Values b_columns{7, 9, 11, 8, 10, 12};  // the same, by columns

gemm_status status_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.status();
  }
  return GEMM_SUCCESS;
}

TEST(TypedApi, LayoutsMixFreely) {
  Context context;
  const auto left = row_major(a.data(), 2, 3);
  for (const auto& right : {row_major(b.data(), 3, 2), col_major(b_columns.data(), 3, 2),
                            row_major(b_columns.data(), 2, 3).transposed()}) {
    Values c(4);
    context.run(left, right, row_major(c.data(), 2, 2), on_host);
    EXPECT_EQ(c, (Values{58, 64, 139, 154}));
    context.run(left, right, col_major(c.data(), 2, 2), on_host);
    EXPECT_EQ(c, (Values{58, 139, 64, 154}));
  }
}

TEST(TypedApi, ScalesAndLeavesPaddingAlone) {
  Values c(6, 1);
  Context().run<GEMM_TF32>(row_major(a.data(), 2, 3), row_major(b.data(), 3, 2),
                           row_major(c.data(), 2, 2, 3), {2, -1, nullptr, on_host.kernel});
  EXPECT_EQ(c, (Values{115, 127, 1, 277, 307, 1}));
}

TEST(TypedApi, ABatchSharesASingleOperand) {
  Values c(5);
  Context().run(row_major(a.data(), 1, 3).batched(2), row_major(b.data(), 3, 2),
                row_major(c.data(), 1, 2).batched(2, 3), on_host);
  EXPECT_EQ(c, (Values{58, 64, 0, 139, 154}));
}

TEST(TypedApi, ShapesThatDoNotFitNameTheSize) {
  Values c(12);
  const auto run = [&](Matrix<const float> right, Matrix<float> out) {
    return status_of([&] { Context().run(row_major(a.data(), 2, 3), right, out, on_host); });
  };
  const auto right = row_major(b.data(), 3, 2);
  EXPECT_EQ(run(right, row_major(c.data(), 3, 2)), GEMM_BAD_M);
  EXPECT_EQ(run(right, row_major(c.data(), 2, 3)), GEMM_BAD_N);
  EXPECT_EQ(run(row_major(b.data(), 2, 2), row_major(c.data(), 2, 2)), GEMM_BAD_K);
  EXPECT_EQ(run(right.batched(2), row_major(c.data(), 2, 2).batched(3)), GEMM_BAD_BATCH);
  EXPECT_EQ(run(right, row_major(c.data(), 2, 2, 1)), GEMM_BAD_LDC);
  EXPECT_EQ(c, Values(12));
}

TEST(TypedApi, AMissingTuningTableIsAnError) {
  EXPECT_EQ(status_of([] { Context().load_tuning("no-such-table.tsv"); }), GEMM_BAD_TUNING_TABLE);
}

/// A valid call, of which each test spoils one argument.
struct Call {
  Context owner;
  Values output = Values(8);
  gemm_context* context = owner.get();
  const char* kernel = on_host.kernel;
  int types = GEMM_F32, layout = GEMM_ROW_MAJOR, trans_a = GEMM_NO_TRANS, trans_b = GEMM_NO_TRANS;
  int64_t m = 2, n = 2, k = 3, lda = 3, ldb = 2, ldc = 2;
  int64_t stride_a = 0, stride_b = 0, stride_c = 4, batch = 2;
  const void *left = a.data(), *right = b.data();
  void* out = output.data();

  gemm_status run() const {
    return gemm_run_batched(context, kernel, static_cast<gemm_types>(types),
                            static_cast<gemm_layout>(layout), static_cast<gemm_transpose>(trans_a),
                            static_cast<gemm_transpose>(trans_b), m, n, k, 1, left, lda, stride_a,
                            right, ldb, stride_b, 0, out, ldc, stride_c, batch, nullptr);
  }
};

template <class Field, class Value>
void expect_refusal(Field Call::* field, Value value, gemm_status expected) {
  SCOPED_TRACE(gemm_status_name(expected));
  Call call;
  call.*field = value;
  EXPECT_EQ(call.run(), expected);
  EXPECT_STRNE(gemm_last_error(), "");
  EXPECT_EQ(call.output, Values(8));
}

TEST(CApi, EachBadArgumentHasItsStatusAndLeavesCAlone) {
  ASSERT_EQ(Call().run(), GEMM_SUCCESS);
  expect_refusal(&Call::context, nullptr, GEMM_BAD_CONTEXT);
  expect_refusal(&Call::kernel, "no_such_kernel", GEMM_BAD_KERNEL);
  expect_refusal(&Call::types, 99, GEMM_BAD_TYPES);
  expect_refusal(&Call::layout, 0, GEMM_BAD_LAYOUT);
  expect_refusal(&Call::trans_a, 113, GEMM_BAD_TRANS_A);
  expect_refusal(&Call::trans_b, -1, GEMM_BAD_TRANS_B);
  expect_refusal(&Call::m, -1, GEMM_BAD_M);
  expect_refusal(&Call::n, -1, GEMM_BAD_N);
  expect_refusal(&Call::k, -1, GEMM_BAD_K);
  expect_refusal(&Call::left, nullptr, GEMM_BAD_A);
  expect_refusal(&Call::left, reinterpret_cast<const char*>(a.data()) + 1, GEMM_BAD_A);
  expect_refusal(&Call::right, nullptr, GEMM_BAD_B);
  expect_refusal(&Call::out, nullptr, GEMM_BAD_C);
  expect_refusal(&Call::lda, 2, GEMM_BAD_LDA);
  expect_refusal(&Call::ldb, 1, GEMM_BAD_LDB);
  expect_refusal(&Call::ldc, 1, GEMM_BAD_LDC);
  expect_refusal(&Call::batch, -1, GEMM_BAD_BATCH);
  expect_refusal(&Call::stride_a, -1, GEMM_BAD_STRIDE_A);
  expect_refusal(&Call::stride_b, -1, GEMM_BAD_STRIDE_B);
  expect_refusal(&Call::stride_c, 0, GEMM_BAD_STRIDE_C);
}

TEST(CApi, TheLastErrorBelongsToItsThread) {
  Call mine, theirs;
  mine.m = -1;
  theirs.kernel = "no_such_kernel";
  ASSERT_EQ(mine.run(), GEMM_BAD_M);
  const std::string message = gemm_last_error();
  ASSERT_EQ(std::async(std::launch::async, [&] { return theirs.run(); }).get(), GEMM_BAD_KERNEL);
  EXPECT_EQ(gemm_last_error(), message);
}

}  // namespace
}  // namespace gemm
