// Problems, their checks and their text; tuning tables as text.
#include "gemm/problem.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "core/tests/failure.hpp"
#include "gemm/tuning.hpp"

namespace gemm {
namespace {

using testing::failure_of;

TEST(Problem, TextNamesOnlyWhatIsNotTheDefault) {
  Problem p = dense_problem(Types::bf16, 64, 32, 16, false, true, 3);
  EXPECT_EQ(to_string(p), "bf16/nt/64x32x16/batch:3");
  p.ldc = 40;
  p.stride_b = 0;
  p.align_a = 2;
  p.align_b = 16;
  EXPECT_EQ(to_string(p), "bf16/nt/64x32x16/ldc:40/batch:3/stride_b:0/stride_c:2048/align_a:2");
}

TEST(Problem, ColumnMajorIsTheRowMajorProductOfTheSwappedOperands) {
  const Problem column{Types::f32, true, true, false, 5, 7, 3, 4, 6, 9};
  const Problem row = as_row_major(column);
  EXPECT_EQ(to_string(row), "f32/nt/7x5x3/lda:6/ldb:4/ldc:9");
  EXPECT_EQ(row.a().span(), column.b().span());
  EXPECT_EQ(row.b().span(), column.a().span());
  EXPECT_EQ(row.c().span(), column.c().span());
}

TEST(Problem, EachBadFieldHasItsOwnStatus) {
  const std::pair<gemm_status, std::function<void(Problem&)>> faults[] = {
      {GEMM_BAD_TYPES, [](Problem& p) { p.types = static_cast<Types>(all_types.size()); }},
      {GEMM_BAD_M, [](Problem& p) { p.m = -1; }},
      {GEMM_BAD_N, [](Problem& p) { p.n = INT64_MAX; }},
      {GEMM_BAD_K, [](Problem& p) { p.k = -1; }},
      {GEMM_BAD_LDA, [](Problem& p) { p.lda = 3; }},
      {GEMM_BAD_LDB, [](Problem& p) { p.ldb = INT64_MAX; }},
      {GEMM_BAD_LDC, [](Problem& p) { p.ldc = 0; }},
      {GEMM_BAD_BATCH, [](Problem& p) { p.batch = -1; }},
      {GEMM_BAD_STRIDE_A, [](Problem& p) { p.stride_a = -4; }},
      {GEMM_BAD_STRIDE_C, [](Problem& p) { p.stride_c = 0; }},
      {GEMM_BAD_B, [](Problem& p) { p.align_b = 2; }},
  };
  for (const auto& [status, spoil] : faults) {
    Problem p = dense_problem(Types::f32, 4, 4, 4, false, false, 2);
    validate(p);
    spoil(p);
    EXPECT_EQ(failure_of([&] { validate(p); }).status(), status);
  }
}

TEST(Problem, ASharedOperandCountsOnce) {
  Problem p = dense_problem(Types::f16_f32, 2, 3, 5, false, false, 10);
  p.stride_b = 0;
  EXPECT_EQ(p.bytes(), 10 * 2 * 5 * 2 + 5 * 3 * 2 + 10 * 2 * 3 * 4);
  EXPECT_EQ(p.flops(), 2 * 2 * 3 * 5 * 10);
}

// Version 1 as released: later releases must keep reading this text.
constexpr const char* version_1_table =
    "gemm-tuning\t1\ngpu\tSome GPU\ncapability\t90\n# problem\tkernel\tconfig\ttime_us\n"
    "f32/nn/8x8x8\tauto\tsome:64x64\t4.25\n";

TEST(TuningTable, ReadsAndWritesVersion1) {
  const TuningTable table = parse_tuning_table(version_1_table, "t");
  EXPECT_EQ(table.gpu, "Some GPU");
  EXPECT_EQ(table.entries.at({"f32/nn/8x8x8", "auto"}).config, "some:64x64");
  EXPECT_EQ(to_string(table), version_1_table);
}

TEST(TuningTable, KeepsItsNumberOfSmsInALineThatEarlierReleasesPassOver) {
  TuningTable table = parse_tuning_table(version_1_table, "t");
  EXPECT_EQ(table.sm_count, 0);
  table.sm_count = 114;
  EXPECT_NE(to_string(table).find("\n# sm_count\t114\n"), std::string::npos);
  EXPECT_EQ(parse_tuning_table(to_string(table), "t").sm_count, 114);
}

TEST(TuningTable, ReadsWhatWindowsSaves) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : std::string(version_1_table)) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(to_string(parse_tuning_table(text, "t")), version_1_table);
}

TEST(TuningTable, ErrorsNameTheLineAndTheCause) {
  const std::string good = version_1_table;
  const std::pair<std::string, std::string> faults[] = {
      {"", "t:1: expected \"gemm-tuning\""},
      {"gemm-tuning\t2\n", "t:1: the format version is 2"},
      {good + "# sm_count\tmany\n", "t:6: sm_count is \"many\""},
      {good + "a\tb\tc\n", "t:6: expected problem"},
      {good + "a\tb\tc\t4,5\n", "t:6: the time is \"4,5\""},
      {good + "f32/nn/8x8x8\tauto\tother\t1\n", "t:6: a second entry"},
  };
  for (const auto& fault : faults) {
    const std::string message = failure_of([&] { parse_tuning_table(fault.first, "t"); }).what();
    EXPECT_EQ(message.substr(0, fault.second.size()), fault.second);
  }
  EXPECT_EQ(failure_of([] { read_tuning_table("no/such/file"); }).status(), GEMM_BAD_TUNING_TABLE);
}

}  // namespace
}  // namespace gemm
