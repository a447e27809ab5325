// gemm_bench from its command line to its result file. Faulty kernels are tested beside their pack.
#include <csignal>
#include <map>

#include "app/tests/bench_test.hpp"
#include "gemm/device.hpp"

namespace gemm::tests {
namespace {

TEST_F(GemmBench, WritesRepetitionsAggregatesAndContext) {
  ASSERT_TRUE(ends(paced("--kernels=paced --benchmark_repetitions=3 --benchmark_context=pr=7"), 0,
                   "1 measured, 0 skipped, 0 failed"));
  Json file = results();
  EXPECT_EQ(file["complete"], true);
  EXPECT_EQ(file["context"]["gemm_format_version"], "1");
  EXPECT_EQ(file["context"]["pr"], "7");
  // The pack sets a locale.
  EXPECT_TRUE(file["context"].contains("num_cpus") && file["context"].contains("date"));
  ASSERT_EQ(file["benchmarks"].size(), 3U + 4U);
  Json& last = file["benchmarks"][2];
  EXPECT_EQ(last["name"], "f32/paced/nn/8x8x8/iterations:1/manual_time");
  EXPECT_EQ(last["repetition_index"], 2);
  EXPECT_EQ(last["launches"], 9);
  for (const char* key : {"real_time", "mean_us", "tail_us"}) {
    EXPECT_NEAR(last.value(key, 0.0), 402, 1e-6) << key;
  }
  EXPECT_TRUE(last.contains("compiler") && last.contains("flags") && last.contains("code_hash"));
  EXPECT_NEAR(last.value("tflops", 0.0) * last.value("real_time", 0.0) * 1e6, 2 * 512, 1e-6);
  EXPECT_FALSE(last.contains("roofline") || last.contains("vs_cublas"));
}

TEST_F(GemmBench, CountsNoBytesOfEmptyGroups) {
  ASSERT_TRUE(ends(run("gemm_bench --kernels=cpu_reference --types=f32 --benchmark_repetitions=1 "
                       "--shapes=2x16x8/groups:64/routing:even --benchmark_out=out.json"),
                   0, "1 measured"));
  const Json measured = row("groups:64");
  constexpr int a = 2 * 8, two_of_b = 2 * 8 * 16, c = 2 * 16, offsets = 2;
  EXPECT_NEAR(measured.value("gbps", 0.0) * measured.value("real_time", 0.0) * 1e3,
              4 * (a + two_of_b + c + offsets), 1e-6);
}

// A busy machine can only make this time longer.
TEST_F(GemmBench, TheRealClockCoversTheWholeKernel) {
  run(std::string("gemm_bench --kernels=paced --benchmark_out=out.json") + paced_flags);
  EXPECT_GE(row("paced")["real_time"], 400);
}

TEST_F(GemmBench, OffersGoogleBenchmarksOtherFormats) {
  EXPECT_TRUE(ends(paced("--kernels=paced --benchmark_format=csv"), 0,
                   "name,iterations,real_time,cpu_time,time_unit,"));
  paced("--kernels=paced --benchmark_report_aggregates_only=true --benchmark_time_unit=ns");
  EXPECT_EQ(results()["benchmarks"].size(), 4U);
  EXPECT_NEAR(row("paced").value("real_time", 0.0), 402'000, 1e-3);
}

TEST_F(GemmBench, AKernelsOutputStaysOutOfJson) {
  paced("--kernels=talks --benchmark_format=json > stdout.json");
  EXPECT_EQ(results("stdout.json")["benchmarks"], results()["benchmarks"]);
}

TEST_F(GemmBench, UsersTextStaysText) {
  run(R"(cp "$BIN"/libpaced_changed.so "it's \$(a) pack.so")");
  run(R"(printf 'm,n,k,beta,label\n4,3,2,0.5,"\033[2J ""caf\351"" \\"' > odd.csv)");
  const Output output = run(R"(gemm_bench --load="it's \$(a) pack.so" --suite=odd.csv --seed=5 )"
                            "--kernels=paced --benchmark_min_time=1x --benchmark_out=out.json");
  EXPECT_FALSE(contains(output.text, "\033"));
  EXPECT_EQ(row("paced")["label"], "\033[2J \"caf\uFFFD\" \\");
  const Output listed = run(row("paced").value("reproduce", "") + " --benchmark_list_tests");
  EXPECT_EQ(listed.text, "f32/paced/nn/4x3x2/beta:0.5\n");
}

TEST_F(GemmBench, AgainstRunsTheOtherBuildsOwnCode) {
  ASSERT_TRUE(ends(paced(R"(--against="$BIN"/libpaced_base.so --benchmark_filter='-talks|stops')"),
                   0, "4 measured, 2 skipped"));
  EXPECT_EQ(row("mended")["against_wrong"], "crashed: Aborted");
  EXPECT_NEAR(row("paced").value("against_ratio", 0.0), 402.0 / 202, 1e-9);
  EXPECT_FALSE(row("added").contains("against_ratio"));
  EXPECT_EQ(row("added")["remark"], "the other build has no such kernel");
  EXPECT_EQ(row("narrowed")["skipped"], true);
  EXPECT_EQ(row("narrowed")["against_kernel"], "narrowed");
  EXPECT_EQ(row("removed")["skipped"], true);
  EXPECT_EQ(row("removed")["against_kernel"], "removed");
  EXPECT_NE(row("paced")["code_hash"], row("paced")["against_code_hash"]);
  // The other build went wrong in the fourth repetition.
  EXPECT_TRUE(contains(row("tires").value("remark", ""), "not compared with the other build"));
  EXPECT_TRUE(contains(row("tires").value("against_wrong", ""), "in a timed launch"));
  for (const Json& any : results().at("benchmarks").get<std::vector<Json>>()) {
    EXPECT_FALSE(contains(any["name"], "tires") && any.contains("against_ratio"));
  }
}

TEST_F(GemmBench, EitherBuildCanBeLaunchedFirstAndKeepsItsRole) {
  const std::string against = R"(--against="$BIN"/libpaced_base.so --benchmark_filter=-stops )";
  for (const bool theirs : {false, true}) {
    const std::string text = paced(against + (theirs ? "--against-first" : "")).text;
    EXPECT_EQ(text.find("the base's own") < text.find("the change's own"), theirs);
    EXPECT_NEAR(row("talks").value("against_ratio", 0.0), 402.0 / 202, 1e-9);
    EXPECT_EQ(row("mended")["against_wrong"], "crashed: Aborted");
    EXPECT_EQ(row("narrowed")["against_kernel"], "narrowed");
    EXPECT_EQ(row("removed")["against_kernel"], "removed");
  }
}

TEST_F(GemmBench, PairsKernelsOfDifferentNames) {
  ASSERT_TRUE(ends(
      paced(
          R"(--against="$BIN"/libpaced_base.so --pair=added:removed --benchmark_filter='added|removed')"),
      0, "1 measured, 0 skipped"));
  EXPECT_EQ(row("added")["against_kernel"], "removed");
  EXPECT_NEAR(row("added").value("against_ratio", 0.0), 402.0 / 202, 1e-9);
  ASSERT_TRUE(ends(paced("--pair=added:paced"), 0, "1 measured, 0 skipped"));
  EXPECT_NEAR(row("added").value("against_ratio", 0.0), 1, 1e-9);
  EXPECT_TRUE(ends(run(row("added").value("reproduce", "")), 0, "against"));
  EXPECT_TRUE(ends(paced("--pair=added:removed"), 2, "has no kernel \"removed\""));
}

TEST_F(GemmBench, SaysLastThatItMeasuredNothing) {
  EXPECT_TRUE(ends(paced("--kernels=narrowed | tail -n 1"), 0,
                   "Nothing was measured. f32/narrowed/nn/8x8x8 was skipped: M, N"));
}

TEST_F(GemmBench, NeverReplacesItsInputOrABaseline) {
  run(R"(printf 'm,n,k\n8,8,8\n' > my.csv; ln -s my.csv link; echo '{"gemm_baseline_version": 1}' > b.json)");
  EXPECT_TRUE(ends(paced("--kernels=paced --suite=my.csv --benchmark_out=link"), 2,
                   "an input of this run"));
  EXPECT_TRUE(ends(paced("--kernels=paced --benchmark_out=b.json"), 2, "gemm_gate accept"));
  EXPECT_EQ(read("my.csv") + read("b.json"), "m,n,k\n8,8,8\n{\"gemm_baseline_version\": 1}\n");
}

TEST_F(GemmBench, ShardsShareOutEveryCaseOnce) {
  const Output whole = run("gemm_bench --benchmark_list_tests | sort");
  EXPECT_TRUE(contains(whole.text, "bf16/auto/nt/2048x50257x768\n"));
  EXPECT_EQ(
      run("for i in 1 2 3; do gemm_bench --benchmark_list_tests --shard=$i/3; done | sort").text,
      whole.text);
  paced("--kernels=paced --shard=1/2");
  const Json first = results();
  ASSERT_TRUE(ends(paced("--kernels=paced --shard=2/2"), 0, "0 measured"));
  EXPECT_EQ(results()["context"]["shard"], "2/2");
  EXPECT_EQ(results()["context"]["shard_cases"], first["context"]["shard_cases"]);
}

TEST_F(GemmBench, AFilterAddsOnlyAKernelThatItSinglesOut) {
  const std::string list = "gemm_bench --benchmark_list_tests --shapes=8 --benchmark_filter=";
  EXPECT_EQ(run(list + "'^f32/'").text, "f32/auto/nn/8x8x8\n");
  EXPECT_EQ(run(list + "'^f32/cublas/nn/8x8x8$'").text, "f32/cublas/nn/8x8x8\n");
  EXPECT_EQ(run(list + "'^f32/auto/.*/manual_time$'").text, "f32/auto/nn/8x8x8\n");
}

TEST_F(GemmBench, AnInterruptedRunIsMarkedAndSparesEarlierResults) {
  for (const int number : {SIGINT, SIGTERM}) {
    const std::string stop = "STOP_SIGNAL=" + std::to_string(number);
    const std::string flags = "--kernels=paced,stops_the_run,talks; exit $?";
    run("rm -f out*");
    EXPECT_TRUE(ends(paced(flags, stop), 128 + number, "Interrupted"));
    EXPECT_EQ(results()["complete"], false);
    EXPECT_EQ(results()["benchmarks"].size(), 5U + 4U);

    run("echo earlier > out.json");
    EXPECT_TRUE(ends(paced(flags, stop), 128 + number, "are in out.incomplete.json"));
    EXPECT_EQ(read("out.json"), "earlier\n");
    EXPECT_EQ(results("out.incomplete.json")["complete"], false);
  }
}

TEST_F(GemmBench, AFailedWriteSparesEarlierResults) {
  EXPECT_TRUE(ends(paced("--kernels=paced", "echo earlier > out.json; ulimit -f 2;"), 2,
                   "cannot write out.json"));
  EXPECT_EQ(run("ls; cat out.json").text, "out.json\nearlier\n");
  const Output early = paced("--kernels=paced --benchmark_out=missing/out.json");
  EXPECT_TRUE(ends(early, 2, "cannot write missing/out.json: No such file"));
  EXPECT_FALSE(contains(early.text, "measured"));
}

TEST_F(GemmBench, RefusesBadUsageWithTheCause) {
  for (const auto& [flags, cause] : std::map<std::string, std::string>{
           {"--benchmark_filter=cublsa", "the nearest names are cublas"},
           {"'--benchmark_filter=('", "not a regular expression"},
           {"--shapse=8", "the nearest are --shapes"},
           {"--cache=hot", "hot not in {cold,warm}"},
           {"--types=f64", "not one of f32"},
           {"--shard=3/2", "may be at most 2"},
           {"--benchmark_repetitions=0", "0 not in range"},
           {"--benchmark_min_time=soon", "not a finite number"},
           {"--against= --shapes=8", "--against= has no value"},
           {"--load=missing.so", "missing.so"},
           {R"(--load="$BIN"/libpaced_base.so --load="$BIN"/libpaced_changed.so)",
            "duplicate kernel"},
           {R"(--against="$BIN"/libpaced_base.so)", "has none of the selected kernels"},
           {"--tuning=missing.tsv", "missing.tsv"},
           {"--profile --benchmark_out=out.json", "--profile times nothing"},
           {"--kernels=cpu_reference --config=other", "no selected case could run"},
           {"--kernels=cpu_reference --shapes=9999999", "is too large"}}) {
    EXPECT_TRUE(ends(run("gemm_bench " + flags), 2, cause)) << flags;
  }
}

TEST_F(GemmBench, AnswersHelpAndVersion) {
  EXPECT_TRUE(ends(run("gemm_bench --help"), 0, "Examples:"));
  EXPECT_TRUE(ends(run("gemm_bench --help"), 0, "moe, quantized, random, scaled"));
  EXPECT_TRUE(ends(run("gemm_bench --version"), 0, "gemm_bench "));
}

TEST_F(GemmBench, WithoutAGpuOnlyHostKernelsRun) {
  const std::string command = "CUDA_VISIBLE_DEVICES= gemm_bench --benchmark_out=out.json ";
  EXPECT_TRUE(ends(run(command + "--suite=standard"), 4, "every selected case needs a GPU"));
  EXPECT_EQ(run("ls").text, "");
  EXPECT_TRUE(ends(run(command + "--suite=ladder"), 0, "1 measured"));
  EXPECT_EQ(results()["context"]["gpu_name"], "none");
  EXPECT_GT(row("cpu_reference")["real_time"], 0);
  EXPECT_EQ(row("f32/cublas/")["skipped"], true);
}

TEST_F(GemmBench, ProfileNamesEachRange) {
  EXPECT_TRUE(ends(run(std::string("gemm_bench --profile --kernels=paced") + paced_flags), 0,
                   "in the range paced/f32_nn_8x8x8/"));
}

class GemmBenchOnGpu : public GemmBench {
 protected:
  void SetUp() override {
    GemmBench::SetUp();
    if (!current_device().present()) GTEST_SKIP() << "needs a GPU";
  }
};

TEST_F(GemmBenchOnGpu, CublasIsNoFasterThanItsOwnPeer) {
  ASSERT_TRUE(
      ends(run("gemm_bench --kernels=cublas --types=f32 --shapes=2048 --benchmark_out=out.json"), 0,
           "1 measured"));
  const Json median = row("cublas");
  for (const char* key : {"tflops", "gbps", "max_error", "peer", "peer_us", "profile"}) {
    EXPECT_TRUE(median.contains(key)) << key;
  }
  EXPECT_LT(median.at("vs_cublas"), 1.05);
}

TEST_F(GemmBenchOnGpu, OnlyAShortCaseGetsAGraphTime) {
  ASSERT_TRUE(ends(
      run("gemm_bench --kernels=cublas --types=f32 --shapes=256,4096 --benchmark_out=out.json"), 0,
      "2 measured"));
  EXPECT_EQ(row("256x256")["train_clock"], "graph");
  EXPECT_EQ(row("256x256")["train_launches"], 32);
  EXPECT_TRUE(row("256x256").contains("train_vs_cublas"));
  EXPECT_FALSE(row("4096x4096").contains("train_us"));
}

TEST_F(GemmBenchOnGpu, TheLaunchHashIsOfWhatRan) {
  const auto first_row = [&](const std::string& flags) {
    EXPECT_TRUE(ends(run("gemm_bench --types=f32 --shapes=256 --benchmark_repetitions=1 "
                         "--benchmark_out=out.json " +
                         flags),
                     0, " measured"));
    return results()["benchmarks"][0];
  };
  const auto alone = first_row("--kernels=warptile");
  ASSERT_EQ(alone.value("launch_hash", "").size(), 16U) << alone;
  EXPECT_TRUE(
      contains(alone["functions"], "registers=" + std::to_string(alone["registers"].get<int>())));
  ASSERT_TRUE(ends(run(R"(cp "$BIN"/libgemm.so other.so)"), 0, ""));
  const auto paired = first_row("--kernels=warptile --seed=2 --against=./other.so");
  EXPECT_EQ(paired["launch_hash"], alone["launch_hash"]);
  EXPECT_EQ(paired["against_launch_hash"], alone["launch_hash"]);
  const auto peer = first_row("--kernels=cublas");
  EXPECT_NE(peer.at("launch_hash"), alone["launch_hash"]);
  EXPECT_GT(peer.at("registers"), 0);
}

TEST_F(GemmBenchOnGpu, APeerThatCannotBeCapturedCostsNoGraphTime) {
  // With so many groups, the peer is cuBLAS's grouped call.
  ASSERT_TRUE(ends(run("gemm_bench --kernels=auto --types=bf16 --transposes=nt "
                       "--shapes=512x128x64/groups:64 --benchmark_out=out.json"),
                   0, "1 measured"));
  EXPECT_EQ(row("groups:64")["train_clock"], "graph");
  EXPECT_TRUE(row("groups:64").contains("vs_cublas"));
  EXPECT_FALSE(row("groups:64").contains("train_vs_cublas"));
}

TEST_F(GemmBenchOnGpu, RefusesAShapeOrADeviceThatIsNotThere) {
  EXPECT_TRUE(ends(run("gemm_bench --kernels=cublas --shapes=999999"), 2, "the GPU has room for"));
  EXPECT_TRUE(ends(run("gemm_bench --device=999"), 2, "the GPUs here are 0 to"));
}

}  // namespace
}  // namespace gemm::tests
