// Every planted kernel fails gemm_verify and gets no time from gemm_bench, for the right reason.
#include <nlohmann/json.hpp>

#include <map>
#include <vector>

#include "gemm/device.hpp"
#include "tests/program.hpp"

namespace gemm::tests {
namespace {

struct Catch {
  std::string kernel;  // with its types
  const char* check;   // one that catches it in gemm_verify
  const char* shape;   // one at which gemm_bench does; null if timing cannot be relied on to
  const char* message;
};

constexpr const char* plain = "96x64x64";
constexpr const char* scaled = "96x64x64/lda:72/alpha:2/beta:1";

std::vector<Catch> catches(bool gpu) {
  std::vector<Catch> all = {
      {"f32/nan_last", "edges", plain, "] is nan, expected"},
      {"f32/infinity_last", "edges", plain, "] is inf, expected"},
      {"bf16/drops_k_tile", "accuracy", "128x128x8192", "wrong, everywhere"},
      {"f32/swaps_m_and_n", "edges", plain, "not written"},
      {"f32/ignores_lda", "layouts", scaled, "elements wrong, in rows 1 to"},
      {"f32/ignores_alpha", "scalars", scaled, "wrong, everywhere"},
      {"f32/ignores_beta", "scalars", scaled, "wrong, everywhere"},
      {"f32/reads_c_at_beta_0", "scalars", plain, "nan, expected"},
      {"f32/computes_in_tf32", "edges", plain, "elements wrong"},
      {"f16/accumulates_in_fp16", "edges", plain, "elements wrong"},
      {"f32/changes_a", "edges", plain, "changed A"},
      {"f32/changes_b", "edges", plain, "changed B"},
      {"f32/writes_past_c", "edges", plain, "wrote past the end of C"},
      {"f32/does_nothing", "edges", plain, "not written"},
      {"f32/idles_after_ten", "repeats", plain, "not written"},
      {"f32/caches_result", "repeats", plain, "refill"},
      {"f32/wrong_on_launch_50", "repeats", nullptr, "launch 50 of 100"},
  };
  if (!gpu) return all;
  all.insert(all.end(), {{"f32/unjoined_stream", "repeats", plain, "stream"},
                         {"f32/unordered_stream", "repeats", plain, "stream"},
                         {"f32/too_many_threads", "edges", plain, "launch error"}});
  return all;
}

/// What gemm_verify printed about one failed test, up to its command to reproduce it.
std::string failure_of(const std::string& output, const std::string& test) {
  const size_t start = output.find("FAILED " + test + '\n');
  if (start == std::string::npos) return test + " did not fail";
  return output.substr(start, output.find('\n', output.find("reproduce:", start)) - start);
}

/// What gemm_bench's rows say of each "<types>/<kernel>": its error, or "timed".
std::map<std::string, std::string> outcomes(const std::string& json) {
  std::map<std::string, std::string> found;
  const auto results = nlohmann::json::parse(json);
  for (const auto& row : results.at("benchmarks")) {
    const std::string name = row.at("name");
    const bool timed = row.value("real_time", 0.0) > 0;
    found[name.substr(0, name.find("/nn/"))] += timed ? "timed" : row.value("error_message", "");
  }
  return found;
}

class Planted : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    if (gpu() && !current_device().present()) GTEST_SKIP() << "needs a GPU";
  }

  static bool gpu() { return GetParam() == "gpu"; }
  static std::string load() { return R"( --load="$BIN"/libplanted_)" + GetParam() + ".so "; }

  static Output bench(const std::string& flags) {
    return run(
        "gemm_bench --benchmark_repetitions=1 --benchmark_min_time=0.002 "
        "--benchmark_out=results.json" +
        load() + flags);
  }
};

TEST_P(Planted, EveryFaultFailsGemmVerify) {
  std::string filter = "*/correct";
  for (const Catch& c : catches(gpu())) filter += ':' + std::string(c.check) + '.' + c.kernel;
  const Output output = run("gemm_verify" + load() + "--gtest_filter='" + filter + "'");
  EXPECT_TRUE(ends(output, 1, std::to_string(catches(gpu()).size()) + " failed"));
  for (const Catch& c : catches(gpu())) {
    EXPECT_TRUE(contains(failure_of(output.text, c.check + ('.' + c.kernel)), c.message));
  }
  EXPECT_FALSE(contains(output.text, "Wrong: f32/correct"));
}

TEST_P(Planted, GemmVerifyOutlivesACrashAndAHang) {
  const Output output =
      run("gemm_verify --timeout=1.5 --quick --gtest_filter='edges.*' "
          "--kernels=correct,hangs,illegal_access,well_behaved" +
          load());
  EXPECT_TRUE(ends(output, 1, "2 passed, 2 failed, 0 skipped"));
  EXPECT_TRUE(contains(failure_of(output.text, "edges.f32/hangs"), "hung"));
  const std::string crash = failure_of(output.text, "edges.f32/illegal_access");
  EXPECT_TRUE(contains(crash, "illegal_access [default] on f32/"));
  EXPECT_TRUE(contains(crash, "crashed"));
}

TEST_P(Planted, NoFaultGetsATimeFromGemmBench) {
  std::map<std::string, std::vector<Catch>> by_shape;
  for (const Catch& c : catches(gpu())) {
    if (c.shape != nullptr) by_shape[c.shape].push_back(c);
  }
  for (const auto& [shape, expected] : by_shape) {
    std::string flags =
        "--types=f32,f16,bf16 --transposes=nn --shapes=" + shape + " --kernels=correct";
    for (const Catch& c : expected) flags += ',' + c.kernel.substr(c.kernel.find('/') + 1);
    const Output output = bench(flags);
    ASSERT_TRUE(ends(output, 1, ""));
    auto found = outcomes(read("results.json"));
    for (const Catch& c : expected) {
      EXPECT_TRUE(contains(found[c.kernel], c.message)) << c.kernel;
      EXPECT_FALSE(contains(found[c.kernel], "timed")) << c.kernel;
    }
  }
}

TEST_P(Planted, GemmBenchOutlivesACrashAndAHang) {
  const Output output = bench(
      "--timeout=1.5 --shapes=64x64x64 "
      "--kernels=correct,hangs,illegal_access,well_behaved");
  ASSERT_TRUE(ends(output, 1, ""));
  auto found = outcomes(read("results.json"));
  EXPECT_EQ(found["f32/correct"], "timed");
  EXPECT_EQ(found["f32/well_behaved"], "timed");
  EXPECT_TRUE(contains(found["f32/hangs"], "hung"));
  EXPECT_TRUE(contains(found["f32/illegal_access"], gpu() ? "illegal" : "crashed"));
}

INSTANTIATE_TEST_SUITE_P(On, Planted, testing::Values("host", "gpu"),
                         [](const auto& where) { return where.param; });

using GemmVerify = ProgramTest;

TEST_F(GemmVerify, PrintsACommandThatReproducesAFailure) {
  const Output first = run(R"(cp "$BIN"/libplanted_host.so "it's a pack.so" && )"
                           R"(gemm_verify --load="it's a pack.so" --seed=7 --quick )"
                           "--gtest_filter=random.f32/nan_last");
  const std::string failure = failure_of(first.text, "random.f32/nan_last");
  ASSERT_TRUE(contains(failure, "seed 7"));
  const std::string label = "reproduce: ";
  const Output again = run(failure.substr(failure.find(label) + label.size()));
  EXPECT_EQ(failure_of(again.text, "random.f32/nan_last"), failure);
}

TEST_F(GemmVerify, RefusesBadUsage) {
  EXPECT_TRUE(ends(run("gemm_verify --kernels=warptlie"), 2, "choose among"));
  EXPECT_TRUE(ends(run("gemm_verify --types=f64"), 2, "bf16"));
  EXPECT_TRUE(ends(run("gemm_verify --gtest_filter=nothing"), 2, "no test matches"));
  EXPECT_TRUE(ends(run("gemm_verify --load=missing.so"), 2, "missing.so"));
  EXPECT_TRUE(ends(run("gemm_verify --speed=1"), 2, "--speed"));
  EXPECT_TRUE(ends(run("gemm_verify --gtest_fitler=edges.*"), 2, "gtest_fitler"));
  EXPECT_TRUE(ends(run(R"(gemm_verify --load="$BIN"/libgemm.so)"), 2, "duplicate kernel name"));
}

TEST_F(GemmVerify, AnswersHelpVersionAndList) {
  EXPECT_TRUE(ends(run("gemm_verify --help"), 0, "Examples:"));
  EXPECT_TRUE(ends(run("gemm_verify --version"), 0, "gemm_verify "));
  EXPECT_TRUE(ends(run("gemm_verify --gtest_list_tests"), 0, "bf16/cublas"));
}

TEST_F(GemmVerify, NeverPassesWithoutTheGpuThatItNeeds) {
  EXPECT_TRUE(ends(run("CUDA_VISIBLE_DEVICES= gemm_verify --kernels=cublas"), 4, "needs a GPU"));
}

}  // namespace
}  // namespace gemm::tests
