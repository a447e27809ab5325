// The suite files and case names of release 0.1.0, which baselines, policies and filters depend on.
// That release wrote the files in released/0.1.0; they are never edited.
#include "tests/program.hpp"

namespace gemm::tests {
namespace {

class ReleasedSuites : public ProgramTest {
 protected:
  static Output in_release(const std::string& command) {
    return run("cd '" RELEASED_FOLDER "/0.1.0' && " + command);
  }
};

TEST_F(ReleasedSuites, EveryDefaultCaseKeepsItsName) {
  const Output lost =
      in_release("gemm_bench --benchmark_list_tests | grep -vxFf - default-cases.txt");
  EXPECT_EQ(lost.text, "");
  EXPECT_EQ(lost.code, 1);  // grep selected no line
}

TEST_F(ReleasedSuites, ASuiteFileGivesTheSameCasesAndLabels) {
  const Output listed = in_release("gemm_bench --suite=suite.csv --benchmark_list_tests");
  EXPECT_EQ(listed.text, in_release("cat suite-cases.txt").text);
  EXPECT_TRUE(
      ends(in_release("gemm_bench --suite=suite.csv --print-suite"), 0, "Scores, shared keys"));
}

}  // namespace
}  // namespace gemm::tests
