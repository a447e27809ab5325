// A kernel that needs a common declaration passes and is timed with it. Without it, both programs
// name the declaration.
#include <dlfcn.h>

#include <map>

#include "tests/on_host_and_gpu.hpp"

namespace gemm::tests {
namespace {

class Declarations : public OnHostAndGpu {
 protected:
  /// The declarations of each kernel.
  static std::map<std::string, std::string> needed() {
    return {{"textbook", ".reads_c()"},
            {"no_scalars", ".without_scalars()"},
            {"adds", ".accumulates()"},
            {"transposed_output", R"(.column_major().transposes({"tn"}))"},
            {"packed", ".prepare(function)"},
            {"whole_tiles", ".multiples(32, 16, 8)"}};
  }

  static std::string kernels(const std::string& prefix = "") {
    std::string flags = R"( --load="$BIN"/libdeclarations.so)";
    for (const auto& [kernel, declarations] : needed())
      flags += " --kernels=" + name(prefix + kernel);
    return flags;
  }

  static Output bench(const std::string& flags) {
    return run(
        "gemm_bench --benchmark_repetitions=2 --benchmark_min_time=4x --benchmark_out=out.json" +
        flags);
  }
};

TEST_P(Declarations, DeclaredOnesPassGemmVerify) {
  const Output output = run("gemm_verify --quick --verbose" + kernels());
  EXPECT_TRUE(ends(output, 0, " 0 failed, 0 skipped"));
  EXPECT_TRUE(contains(output.text, name("textbook") + ": NaN in C at beta = 0"));
  EXPECT_TRUE(contains(output.text, "it takes only dense matrices"));
}

TEST_P(Declarations, LargeMultiplesGetEveryCheck) {
  const Output output =
      run(R"(gemm_verify --load="$BIN"/libdeclarations.so --gtest_filter='-huge*' --kernels=)" +
          name("large_tiles"));
  EXPECT_TRUE(ends(output, 0, " 0 failed, 0 skipped"));
}

TEST_P(Declarations, DeclaredOnesAreTimedAndTheirRowsSaySo) {
  ASSERT_TRUE(ends(bench(" --shapes=96x64x32" + kernels()), 0, "6 measured, 0 skipped"));
  auto rows = first_rows(read("out.json"));
  const auto of = [&](const std::string& kernel, const char* key) {
    return rows["f32/" + name(kernel)].value(key, "");
  };
  EXPECT_EQ(of("textbook", "declarations"), "reads_c");
  EXPECT_EQ(of("packed", "declarations"), "prepare");
  EXPECT_TRUE(contains(of("adds", "name"), "/nn/96x64x32/beta:1/"));
  EXPECT_TRUE(contains(of("transposed_output", "name"), "/tn/96x64x32/layout:col/"));
  EXPECT_EQ(of("no_scalars", "train_clock"), gpu() ? "graph" : "");
  EXPECT_TRUE(ends(bench(" --shapes=96x64x32/alpha:2" + kernels()), 0,
                   "it takes only alpha = 1 and beta = 0"));
}

TEST_P(Declarations, BothProgramsNameTheMissingDeclaration) {
  const Output verified = run("gemm_verify --gtest_filter='reuse.*:edges.*'" + kernels("bare_"));
  ASSERT_TRUE(ends(bench(" --shapes=100x64x32" + kernels("bare_")), 1, "0 measured"));
  auto errors = outcomes(read("out.json"));
  for (const auto& [kernel, declarations] : needed()) {
    const std::string advice = "; on a small product it is right if declared with " + declarations;
    EXPECT_TRUE(ends(verified, 1, name("bare_" + kernel).append(advice) + '\n'));
    EXPECT_TRUE(contains(errors["f32/" + name("bare_" + kernel)], advice));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Declarations, testing::Values("host", "gpu"),
                         [](const auto& where) { return where.param; });

using Streams = Declarations;

TEST_P(Streams, ALauncherThatGetsNoGraphHasCuptisTimes) {
  if (dlopen("libcupti.so.13", RTLD_NOW) == nullptr) GTEST_SKIP() << "CUPTI is not installed";
  ASSERT_TRUE(ends(bench(R"( --load="$BIN"/libdeclarations.so --shapes=96x64x32 )"
                         "--kernels=gpu_textbook,gpu_packed,gpu_waits,gpu_exits_on_errors"),
                   0, "4 measured"));
  for (const auto& [kernel, row] : first_rows(read("out.json"))) {
    EXPECT_EQ(row.value("train_clock", ""), "cupti") << row;
    EXPECT_TRUE(row.contains("train_vs_cublas")) << row;
    // None of these kernels names its resources.
    EXPECT_TRUE(row.contains("launch_hash") && row.value("registers", 0) > 0) << row;
  }
}

TEST_P(Streams, AStallInTheWarmUpCostsNoGraphTime) {
  // The small product that every kernel must pass comes just before the warm-up, of one round.
  ASSERT_TRUE(ends(bench(R"( --load="$BIN"/libdeclarations.so --shapes=96x64x32 )"
                         "--kernels=gpu_waits_once --benchmark_min_warmup_time=1e-6"),
                   0, "1 measured"));
  const auto row = first_rows(read("out.json"))["f32/gpu_waits_once"];
  EXPECT_EQ(row.value("train_clock", ""), "graph");
  EXPECT_EQ(row.value("remark", ""), "");
}

TEST_P(Streams, OneThatIgnoresItsStreamIsToldToDeclareThat) {
  EXPECT_TRUE(ends(
      bench(R"( --load="$BIN"/libdeclarations.so --shapes=96x64x32 --kernels=gpu_bare_stream)"), 1,
      "declared with .default_stream()"));
}

INSTANTIATE_TEST_SUITE_P(On, Streams, testing::Values("gpu"),
                         [](const auto& where) { return where.param; });

}  // namespace
}  // namespace gemm::tests
