// A user's kernels with scales, fast accumulation or groups, from verification to the gate.
#include <map>

#include "tests/on_host_and_gpu.hpp"

namespace gemm::tests {
namespace {

class ScaledOrGrouped : public OnHostAndGpu {
 protected:
  struct Fault {
    std::string message, shape = "4x260x272";
  };

  static std::map<std::string, Fault> faults() {
    const Fault wrong{"elements wrong"};
    return {{"undeclared_fast", {"a kernel must declare with .fast_accum()", "8x16x4096"}},
            {"neighbours_scale", wrong},
            {"last_block_unscaled", wrong},
            {"scales_as_powers_of_two", wrong},
            {"row_scale_by_column", wrong},
            {"overwrites_scales", {"changed B's scales"}},
            {"first_groups_scales", wrong},
            {"even_groups", wrong},
            {"off_by_one_group", wrong},
            {"counts_only_filled_groups", {"elements wrong", "256x16x32"}},
            {"kept_offsets", wrong},
            {"undeclared_tiles", wrong},
            {"larger_tiles", wrong},
            {"no_scalars", {"right if declared with .without_scalars()\n"}}};
  }

  static std::string load(const std::string& kernel) {
    return R"( --load="$BIN"/libscaled.so --kernels=)" + name(kernel) + ' ';
  }
};

TEST_P(ScaledOrGrouped, RightOnesPassEveryCheck) {
  const std::string others = "--kernels=" + name("right_grouped") + ',' + name("right_fast");
  EXPECT_TRUE(ends(run("gemm_verify --quick" + load("right_scaled") + others), 0, " 0 failed"));
  EXPECT_TRUE(
      ends(run("gemm_verify --gtest_filter='scales.*:groups.*'" + load("right_scaled") + others), 0,
           "4 passed, 0 failed, 0 skipped"));
}

TEST_P(ScaledOrGrouped, EveryFaultFailsGemmVerify) {
  for (const auto& [kernel, fault] : faults()) {
    EXPECT_TRUE(ends(run("gemm_verify --gtest_filter='scales.*:groups.*'" + load(kernel)), 1,
                     fault.message))
        << kernel;
  }
}

TEST_P(ScaledOrGrouped, NoFaultGetsATimeFromGemmBench) {
  for (const auto& [kernel, fault] : faults()) {
    EXPECT_TRUE(ends(brief_bench(load(kernel) + "--shapes=" + fault.shape), 1, fault.message))
        << kernel;
    for (const auto& [timed, outcome] : outcomes(read("out.json")))
      EXPECT_NE(outcome, "timed") << timed;
  }
}

TEST_P(ScaledOrGrouped, DeclaredFastAccumulationIsTimedUnderItsOwnName) {
  ASSERT_TRUE(ends(brief_bench(load("right_fast") + "--shapes=8x16x4096"), 0, "1 measured"));
  EXPECT_TRUE(contains(read("out.json"), "/nt/8x16x4096/scales:row/accum:fast/"));
}

TEST_P(ScaledOrGrouped, DeclaredWholeTilesPassAndAreTimedUnderTheirOwnName) {
  EXPECT_TRUE(
      ends(run("gemm_verify --gtest_filter='reuse.*:edges.*:groups.*'" + load("right_tiles")), 0,
           "3 passed, 0 failed, 0 skipped"));
  const std::string shapes = "--shapes=64x16x32,64x16x32/groups:8/group_multiple:2,66x16x32";
  ASSERT_TRUE(ends(brief_bench(load("right_tiles") + shapes), 0, "1 measured, 2 skipped"));
  EXPECT_TRUE(contains(read("out.json"), "/nt/64x16x32/groups:8/group_multiple:4/"));
  EXPECT_TRUE(contains(read("out.json"), "it takes only products with group_multiple:4"));
}

TEST_P(ScaledOrGrouped, ACaseIsTunedTimedReproducedAndGated) {
  const std::string shape = "32x144x272/scales:block/groups:4";
  const std::string flags = load("right_scaled") + "--shapes=" + shape + "/routing:skewed ";
  ASSERT_TRUE(ends(run("gemm_tune --out=table.tsv" + flags), 0, "Tuned 1 of 1"));
  EXPECT_TRUE(contains(read("table.tsv"), "e4m3/nt/" + shape + '\t'));
  ASSERT_TRUE(ends(brief_bench(flags + "--tuning=table.tsv"), 0, "1 measured"));
  const nlohmann::json row = first_rows(read("out.json")).at("e4m3/" + name("right_scaled"));
  EXPECT_TRUE(contains(row["config_source"], "_table"));
  EXPECT_EQ(row.contains("vs_cublas"), gpu());
  EXPECT_TRUE(ends(run(row.value("reproduce", "") + " --benchmark_list_tests"), 0,
                   "/nt/" + shape + "/routing:skewed\n"));

  ASSERT_TRUE(ends(run("gemm_gate accept baseline.json out.json --allow-noisy"), 0, ""));
  // Its times are one run's, so only the cases are judged: another routing is another case.
  ASSERT_TRUE(ends(brief_bench(flags + "--shapes=" + shape), 0, "2 measured"));
  EXPECT_TRUE(ends(run("gemm_gate compare baseline.json out.json --report-only"), 0, "1 new"));
}

TEST_P(ScaledOrGrouped, AKernelIsGivenOnlyWhatItDeclares) {
  const auto declines = [](const std::string& flags, const std::string& reason) {
    EXPECT_TRUE(ends(brief_bench(flags), 0, reason)) << flags;
  };
  declines(load("right_fast") + "--shapes=16/scales:tensor", "it takes only these scales: row");
  declines(load("right_fast") + "--shapes=16/groups:2", "it takes no groups");
  declines(load("right_fast") + "--shapes=16/fast_accum:no",
           "it takes only products with accum:fast");
  declines(load("right_scaled") + "--shapes=16/accum:fast", "it has no fast accumulation");
  declines(load("right_grouped") + "--shapes=16/groups:0", "it takes only products with groups");
}

INSTANTIATE_TEST_SUITE_P(On, ScaledOrGrouped, testing::Values("host", "gpu"),
                         [](const auto& where) { return where.param; });

}  // namespace
}  // namespace gemm::tests
