// A user's kernels of quantized formats, from verification to the benchmark.
#include <map>

#include "tests/on_host_and_gpu.hpp"

namespace gemm::tests {
namespace {

class Quantized : public OnHostAndGpu {
 protected:
  /// With a shape at which each shows.
  static std::map<std::string, std::string> faults() {
    const std::string usual = "16x24x272";
    return {{"swapped_nibbles", usual},  {"zero_point_off_by_one", usual},
            {"neighbours_scale", usual}, {"first_groups_zero_points", usual},
            {"no_global_scale", usual},  {"lowest_code_is_zero", usual},
            {"saturating_sum", usual},   {"sum_in_fp32", "8x16x8192"},
            {"wrapping_output", usual}};
  }

  static std::string load(const std::string& kernel) {
    return R"( --load="$BIN"/libquantized.so --kernels=)" + name(kernel) + ' ';
  }
};

TEST_P(Quantized, RightOnesPassEveryCheck) {
  const std::string others = "--kernels=" + name("right_int8") + ',' + name("right_fp8_output");
  EXPECT_TRUE(
      ends(run("gemm_verify --gtest_filter='-huge*:large*'" + load("right_weights") + others), 0,
           " 0 failed"));
}

TEST_P(Quantized, EveryFaultFailsGemmVerify) {
  for (const auto& [kernel, shape] : faults()) {
    EXPECT_TRUE(
        ends(run("gemm_verify --gtest_filter='formats.*:extremes.*:accuracy.*'" + load(kernel)), 1,
             "elements wrong"))
        << kernel;
  }
}

TEST_P(Quantized, NoFaultGetsATimeFromGemmBench) {
  for (const auto& [kernel, shape] : faults()) {
    EXPECT_TRUE(ends(brief_bench(load(kernel) + "--shapes=" + shape), 1, "elements wrong"))
        << kernel;
    for (const auto& [timed, outcome] : outcomes(read("out.json")))
      EXPECT_NE(outcome, "timed") << timed;
  }
}

TEST_P(Quantized, CasesAreNamedByTheirFormats) {
  const std::string shapes = "--shapes=8x16x256,8x16x256/weights:uint4/weight_group:32";
  ASSERT_TRUE(ends(brief_bench(load("right_weights") + shapes), 0, "2 measured"));
  EXPECT_TRUE(contains(read("out.json"), "/nt/8x16x256/weights:int4/"));
  EXPECT_TRUE(contains(read("out.json"), "/nt/8x16x256/weights:uint4/weight_group:32/"));
  ASSERT_TRUE(ends(brief_bench(load("right_fp8_output") + "--shapes=16"), 0, "1 measured"));
  EXPECT_TRUE(contains(read("out.json"), "/nt/16x16x16/out:e4m3/"));
}

INSTANTIATE_TEST_SUITE_P(On, Quantized, testing::Values("host", "gpu"),
                         [](const auto& where) { return where.param; });

}  // namespace
}  // namespace gemm::tests
