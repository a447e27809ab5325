// The search on a scripted track, and gemm_tune on host kernels.
#include <map>

#include "device/tests/devices.hpp"
#include "gemm/tuning.hpp"
#include "tests/program.hpp"
#include "tune/gpu_facts.hpp"
#include "tune/search.hpp"

namespace gemm::tune {
namespace {

using tests::contains;
using tests::ends;

/// Each configuration reads its listed times in turn, and the last one from then on.
class ScriptedTrack final : public Track {
 public:
  std::map<std::string, std::vector<double>> times;
  std::map<std::string, size_t> timings;
  size_t admissions_in_budget = 100;

  const oracle::Launchable* admit(const std::string& config) override {
    if (times.count(config) == 0) return nullptr;
    return &(
        kernels_[config] = {[this, config](const Operands&, CUstream_st*) { launched_ = config; }});
  }

  std::vector<measure::Timing> time(const measure::Kernels& kernels,
                                    const measure::Budget& /*budget*/) override {
    std::vector<measure::Timing> result;
    for (const oracle::Launchable* kernel : kernels) {
      kernel->launch({}, nullptr);
      const std::vector<double>& script = times[launched_];
      result.push_back({script[std::min(timings[launched_]++, script.size() - 1)], 1});
    }
    return result;
  }

  double seconds_left() const override { return timings.size() < admissions_in_budget ? 1 : 0; }

  std::string winner(const std::string& incumbent = {}) {
    return search({{"a"}, {"b"}, {"c"}, {"d"}}, incumbent, *this).at(0).candidate.config;
  }

 private:
  std::map<std::string, oracle::Launchable> kernels_;
  std::string launched_;
};

TEST(GpuFacts, SurviveAsText) {
  const std::string text = facts_text(testing::hopper_device());
  EXPECT_EQ(text, "90 132 232448 233472 52428800 1.98 3350 132 66 39 30 22 17 15 15");
  EXPECT_EQ(facts_text(device_from("", text)), text);
  EXPECT_FALSE(device_from("", facts_text({})).present());
  for (const std::string& bad : {text + " 1", text.substr(3), "90 0" + text.substr(6)}) {
    EXPECT_THROW(device_from("", bad), std::invalid_argument) << bad;
  }
}

TEST(Search, TimesFinalistsAgainAndClearLosersOnce) {
  ScriptedTrack track;
  track.times = {{"a", {950, 1020}}, {"b", {1000}}, {"c", {3000}}};
  EXPECT_EQ(track.winner(), "b");
  EXPECT_EQ(track.timings, (std::map<std::string, size_t>{{"a", 3}, {"b", 3}, {"c", 1}}));
}

TEST(Search, ALeaderThatSlowsDownLosesToTheRunnerUp) {
  ScriptedTrack track;
  track.times = {{"a", {139, 139, 160}}, {"b", {144}}, {"c", {149}}};
  EXPECT_EQ(track.winner("c"), "b");
}

TEST(Search, ForgivesAShortCandidateItsFirstLaunch) {
  ScriptedTrack track;
  track.times = {{"a", {9}}, {"b", {12, 8}}};
  EXPECT_EQ(track.winner(), "b");
}

TEST(Search, KeepsTheIncumbentOnlyWithinNoise) {
  ScriptedTrack track;
  track.times = {{"a", {100.2}}, {"b", {100}}, {"c", {101}}};
  EXPECT_EQ(track.winner("a"), "a");
  EXPECT_EQ(track.winner("c"), "b");
}

TEST(Search, StopsWhenTimeIsUpButNeverEmptyHanded) {
  ScriptedTrack track;
  track.times = {{"b", {200}}, {"c", {100}}};
  track.admissions_in_budget = 0;
  EXPECT_EQ(track.winner(), "b");
}

TEST(Shortlist, PutsTheIncumbentAndEachKernelsCheapestFirst) {
  const std::vector<ConfigCost> offered = {
      {"x:1", 1}, {"x:2", 2}, {"y:1", 3}, {"y:2", 3}, {"z:1", 9}};
  std::string order;
  for (const ConfigCost& candidate : shortlist(offered, "y:2", 4)) order += candidate.config + ' ';
  EXPECT_EQ(order, "y:2 x:1 y:1 x:2 ");
}

class GemmTune : public tests::ProgramTest {
 protected:
  static std::string command(const std::string& flags) {
    return tests::on_test_clock +
           (R"(gemm_tune --load="$BIN"/libtune_choices.so --out=table.tsv )" + flags);
  }
  TuningTable table() const { return parse_tuning_table(read("table.tsv"), "table.tsv"); }
  std::string chosen(const std::string& shape, const std::string& kernel) const {
    return table().entries[{"f32/nn/" + shape, kernel}].config;
  }
};

TEST_F(GemmTune, MergesWinnersIntoATableThatGemmBenchFollows) {
  ASSERT_TRUE(
      ends(run(command("--kernels=sound --shapes=8x8x8 --log=log.csv")), 0, "2 of 2 tried"));
  ASSERT_TRUE(ends(run(command("--kernels=sound --shapes=4x4x4")), 0, "Tuned 1 of 1"));
  EXPECT_EQ(chosen("8x8x8", "sound"), "fast");
  EXPECT_EQ(chosen("4x4x4", "sound"), "fast");
  EXPECT_TRUE(contains(read("log.csv"), "f32/nn/8x8x8,f32,nn,8,8,8,1,sound,slow,1.000,"));
  EXPECT_TRUE(ends(run(R"(gemm_bench --load="$BIN"/libtune_choices.so --kernels=sound )"
                       "--shapes=8x8x8 --tuning=table.tsv --benchmark_format=json"),
                   0, "\"fast\""));
}

TEST_F(GemmTune, TunesAProductThatAddsCApart) {
  ASSERT_TRUE(
      ends(run(command("--kernels=sound --shapes=8,8/beta:0.5,8/beta:2")), 0, "Tuned 2 of 2"));
  EXPECT_EQ(chosen("8x8x8/beta:1", "sound"), "fast");
  const std::string bench =
      R"(sed -i '/beta/s/fast/slow/' table.tsv; gemm_bench --kernels=sound )"
      R"(--load="$BIN"/libtune_choices.so --tuning=table.tsv --benchmark_format=json )";
  EXPECT_FALSE(contains(run(bench + "--shapes=8").text, "\"slow\""));
  const tests::Output adding = run(bench + "--shapes=8/beta:3");
  EXPECT_TRUE(ends(adding, 0, "\"slow\""));
  EXPECT_TRUE(contains(adding.text, "_table"));
}

TEST_F(GemmTune, NamesAndLeavesOutCandidatesThatAreWrongOrCrash) {
  const tests::Output output = run(command("--kernels=flawed --shapes=8x8x8"));
  EXPECT_TRUE(ends(output, 1, "FAILED wrong: C["));
  EXPECT_TRUE(contains(output.text, "FAILED crashes: crashed"));
  EXPECT_EQ(chosen("8x8x8", "flawed"), "fast");
}

TEST_F(GemmTune, ChecksTheLaunchesThatItTimes) {
  const tests::Output output = run(command("--kernels=cheats --shapes=8x8x8"));
  EXPECT_TRUE(ends(output, 1, "FAILED tires: in a timed launch"));
  EXPECT_TRUE(contains(output.text, "FAILED remembers: with one element of A changed"));
  EXPECT_EQ(chosen("8x8x8", "cheats"), "slow");
}

TEST_F(GemmTune, KeepsToItsBudget) {
  EXPECT_TRUE(ends(run(command("--kernels=sound --shapes=1..64+1x8x8 --budget=0.5")), 0,
                   "The budget ran out"));
  EXPECT_LT(table().entries.size(), 10U);
}

TEST_F(GemmTune, LeavesAWholeTableWhenKilled) {
  // By the real clock, the whole run would take at least 4 s.
  run(R"(gemm_tune --load="$BIN"/libtune_choices.so --out=table.tsv --kernels=sound )"
      "--shapes=1..200+1x8x8 & while kill -0 $! && [ ! -s table.tsv ]; do sleep 0.05; done; kill "
      "-KILL $!");
  EXPECT_EQ(chosen("1x8x8", "sound"), "fast");
  EXPECT_LT(table().entries.size(), 200U);
}

TEST_F(GemmTune, NeverReplacesAFileThatIsNotItsTable) {
  const std::string tune = command("--kernels=sound --shapes=8x8x8");
  EXPECT_TRUE(ends(run("echo notes > table.tsv; " + tune), 2, "table.tsv:1:"));
  EXPECT_EQ(read("table.tsv"), "notes\n");
  EXPECT_TRUE(
      ends(run(R"(printf 'gemm-tuning\t1\ngpu\tOther\ncapability\t80\n' > table.tsv; )" + tune), 2,
           "was tuned on Other"));
  EXPECT_TRUE(ends(run("rm table.tsv; " + tune +
                       R"(; sed -i '/sm_count/d; 3a# sm_count\t7' table.tsv; )" + tune),
                   2, "was tuned on 7 SMs"));
  EXPECT_TRUE(ends(run("rm table.tsv; " + tune + " --log=./table.tsv"), 2, "--log"));
  EXPECT_TRUE(
      ends(run("printf 'm,n,k\\n8,8,8\\n' > my.csv; " + tune + " --suite=my.csv --log=my.csv"), 2,
           "an input of this run"));
}

TEST_F(GemmTune, RefusesBadUsage) {
  EXPECT_TRUE(ends(run(command("--shapes=8x8")), 2, "8x8"));
  EXPECT_TRUE(ends(run(command("--budget=0")), 2, "--budget"));
  EXPECT_TRUE(ends(run("gemm_tune --kernels=cpu_reference --shapes=8x8x8 --out=no/table.tsv"), 2,
                   "cannot write"));
  EXPECT_TRUE(ends(run("CUDA_VISIBLE_DEVICES= gemm_tune"), 4, "needs a GPU"));
  EXPECT_TRUE(ends(run("gemm_tune --help"), 0, "Examples:"));
}

}  // namespace
}  // namespace gemm::tune
