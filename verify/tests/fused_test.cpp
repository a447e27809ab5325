// A user's kernels with epilogues, from verification to the gate.
#include <map>

#include "tests/on_host_and_gpu.hpp"

namespace gemm::tests {
namespace {

class Fused : public OnHostAndGpu {
 protected:
  /// What the failure of each wrong kernel says.
  static std::map<std::string, std::string> faults() {
    return {{"bias_by_row", "elements wrong"},   {"no_activation", "elements wrong"},
            {"relu_for_gelu", "elements wrong"}, {"gelu_by_erf", "elements wrong"},
            {"gelu_by_tanh", "elements wrong"},  {"swapped_halves", "elements wrong"},
            {"split_halves", "elements wrong"},  {"bias_times_alpha", "elements wrong"},
            {"adds_c_last", "elements wrong"},   {"reads_c_at_beta_0", "is 0, expected"},
            {"overwrites_c", "changed C"},       {"overwrites_bias", "changed the bias"},
            {"ignores_ldd", "padding of D"}};
  }

  static std::string load(const std::string& kernel) {
    return R"( --load="$BIN"/libfused.so --kernels=)" + name(kernel) + ' ';
  }
};

TEST_P(Fused, RightOnesPassEveryCheck) {
  EXPECT_TRUE(ends(run("gemm_verify --quick" + load("right") + "--kernels=" + name("right_swiglu")),
                   0, " 0 failed, 0 skipped"));
}

TEST_P(Fused, EveryFaultFailsGemmVerify) {
  for (const auto& [fault, message] : faults()) {
    EXPECT_TRUE(ends(run("gemm_verify --gtest_filter='epilogues.*'" + load(fault)), 1, message))
        << fault;
  }
}

TEST_P(Fused, NoFaultGetsATimeFromGemmBench) {
  for (const auto& [fault, message] : faults()) {
    const char* shape = fault == "no_activation" ? "32x64x48/epilogue:bias_silu" : "32x64x48";
    EXPECT_TRUE(ends(brief_bench(load(fault) + "--shapes=" + shape), 1, message)) << fault;
    for (const auto& [kernel, outcome] : outcomes(read("out.json")))
      EXPECT_NE(outcome, "timed") << kernel;
  }
}

TEST_P(Fused, AMissingDeclarationIsNamed) {
  EXPECT_TRUE(ends(brief_bench(load("reads_c_at_beta_0") + "--shapes=32x64x48"), 1,
                   "right if declared with .reads_c()\n"));
  EXPECT_FALSE(
      contains(brief_bench(load("swapped_halves") + "--shapes=32x64x48").text, "declared"));
}

TEST_P(Fused, ACaseIsTunedTimedReproducedAndGated) {
  const std::string flags =
      load("right") + "--types=bf16 --shapes=32x64x48/epilogue:bias_gelu/beta:1 ";
  ASSERT_TRUE(ends(run("gemm_tune --out=table.tsv" + flags), 0, "Tuned 1 of 1"));
  EXPECT_TRUE(contains(read("table.tsv"), "bf16/nn/32x64x48/epilogue:bias_gelu/beta:1\t"));
  ASSERT_TRUE(ends(brief_bench(flags + "--tuning=table.tsv"), 0, "1 measured"));
  const nlohmann::json row = first_rows(read("out.json")).at("bf16/" + name("right"));
  EXPECT_TRUE(contains(row["config_source"], "_table"));
  EXPECT_EQ(row.contains("vs_cublas"), gpu());
  EXPECT_TRUE(ends(run(row.value("reproduce", "") + " --benchmark_list_tests"), 0,
                   "/nn/32x64x48/epilogue:bias_gelu/beta:1\n"));

  ASSERT_TRUE(ends(run("gemm_gate accept baseline.json out.json --allow-noisy"), 0, ""));
  // Its times are one run's, so only the cases are judged: another epilogue is another case.
  ASSERT_TRUE(ends(brief_bench(flags + "--shapes=32x64x48/epilogue:bias/beta:1"), 0, "2 measured"));
  EXPECT_TRUE(ends(run("gemm_gate compare baseline.json out.json --report-only"), 0, "1 new"));
}

TEST_P(Fused, AKernelIsGivenOnlyTheEpiloguesThatItDeclares) {
  EXPECT_TRUE(ends(brief_bench(load("right_swiglu") + "--shapes=8/epilogue:bias,8x9x8,8"), 0,
                   "1 measured, 2 skipped"));
  EXPECT_TRUE(
      ends(brief_bench(R"( --load="$BIN"/libdeclarations.so --shapes=8/epilogue:bias --kernels=)" +
                       name("textbook")),
           0, "it takes no epilogue"));
}

INSTANTIATE_TEST_SUITE_P(On, Fused, testing::Values("host", "gpu"),
                         [](const auto& where) { return where.param; });

}  // namespace
}  // namespace gemm::tests
