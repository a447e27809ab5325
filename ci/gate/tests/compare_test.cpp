// The verdicts of `gemm_gate compare`.
#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

using Compare = GateTest;

const std::string wrong = R"("error_occurred": true, "error_message": "C[3][5] is 7")";
const std::string skipped = R"("skipped": true, "skip_message": "needs sm_90")";

std::string one(double time_us, double peer_us = 0, const std::string& extra = "",
                const Context& context = {}) {
  return results_json({steady("f32/k/nn/8x8x8", time_us, peer_us, extra)}, h100(context));
}

TEST_F(Compare, FailsASlowdownAndShowsAGain) {
  EXPECT_TRUE(compare(one(100), one(120)).is(1, "+20.0%"));
  const Reply gain = compare(one(100), one(80));
  EXPECT_TRUE(gain.is(0, "-20.0%"));
  EXPECT_TRUE(gain.is(0, "gemm_gate accept"));
  EXPECT_TRUE(compare(one(100), one(100)).is(0, "PASS: 1 unchanged"));
}

TEST_F(Compare, NeedsBothTheThresholdAndSignificance) {
  EXPECT_TRUE(compare(one(1000), one(1015)).is(0));
  EXPECT_TRUE(compare(one(1000), one(1015), "--threshold=1").is(1));
  EXPECT_TRUE(compare(one(1000), one(1020)).is(0));
  EXPECT_TRUE(compare(one(5), one(5.15)).is(0)) << "within what a short kernel always wanders";
  const std::string shaky = results_json({{"f32/k/nn/8x8x8", {900, 980, 1040, 1100, 1200}}});
  EXPECT_TRUE(compare(one(1000), shaky).is(3, "uncertain: noise leaves a slowdown open"));
}

TEST_F(Compare, KnowsWhenABaselineMayBeFromAnotherCard) {
  EXPECT_TRUE(compare(one(50), one(51.5)).is(1));
  EXPECT_TRUE(compare(one(50), one(51.5, 0, "", {{"gpu_id", "0000bbbb"}})).is(3));
  ASSERT_TRUE(gate("accept base.json before.json").is(0));
  write("other.json", results_json({steady("b", 9)}, h100({{"gpu_id", "0000bbbb"}})));
  ASSERT_TRUE(gate("accept base.json other.json --subset").is(0));
  EXPECT_TRUE(gate("compare base.json after.json --subset").is(3))
      << "the old line is still the first card's";
}

TEST_F(Compare, OneOutlierDecidesNothing) {
  const std::string spike = results_json({{"f32/k/nn/8x8x8", {1000, 1001, 5000, 999, 1000}}});
  EXPECT_TRUE(compare(one(1000), spike).is(0));
}

TEST_F(Compare, WrongResultIsNeverAGain) {
  EXPECT_TRUE(compare(one(100), one(0, 0, wrong)).is(1, "C[3][5] is 7"));
  const Timed good = steady("a", 100);
  EXPECT_TRUE(compare(results_json({good}), results_json({good, {"a", {0}, 0, wrong}})).is(1));
  EXPECT_TRUE(compare(results_json({good}), results_json({good, {"new", {0}, 0, wrong}})).is(1));
}

TEST_F(Compare, MissingCasesFailUnlessSubset) {
  const std::string all = results_json({steady("a", 9), steady("b", 9), steady("gone", 9)});
  const std::string some = results_json({steady("a", 9), steady("new", 9)});
  EXPECT_TRUE(compare(all, some).is(1, "2 missing, 1 new"));
  EXPECT_TRUE(compare(all, some).is(1, "gone"));
  EXPECT_TRUE(compare(all, some, "--subset").is(0));
  EXPECT_TRUE(compare(all, one(9), "--subset").is(2, "no measured case in common"));
  const std::string declined = results_json({steady("a", 9), {"b", {0}, 0, skipped}});
  EXPECT_TRUE(compare(all, declined, "--subset").is(1, "now skipped: needs sm_90"));
  EXPECT_TRUE(compare(declined, declined).is(0, "1 skipped"));
}

TEST_F(Compare, RefusesRunsThatWereNotMeasuredAlike) {
  EXPECT_TRUE(compare(one(100), one(100, 0, "", {{"gpu_index", "3"}, {"gpu_id", "b"}})).is(0));
  const std::string h200 = one(150, 0, "", {{"gpu_name", "NVIDIA H200"}, {"cache", "warm"}});
  EXPECT_TRUE(compare(one(100), h200).is(2, "gpu_name: NVIDIA H100 80GB HBM3 -> NVIDIA H200"));
  EXPECT_TRUE(compare(one(100), h200).is(2, "cache: cold -> warm"));
  EXPECT_TRUE(compare(one(100), h200, "--report-only").is(0, "REPORT ONLY: 1 slower"));
  EXPECT_TRUE(compare(one(100), one(100, 0, "", {{"distribution", "zeros"}})).is(2));
  EXPECT_TRUE(compare(one(100), one(100, 0, "", {{"load", "sustained"}})).is(2));
}

TEST_F(Compare, DoesNotPassAnInterruptedRun) {
  const std::string cut = replaced(one(100), "\"complete\": true", "\"complete\": false");
  EXPECT_TRUE(compare(one(100), cut, "--subset").is(2, "after.json: the run is incomplete"));
  EXPECT_TRUE(gate("accept b.json after.json").is(2, "incomplete"));
}

TEST_F(Compare, ThrottledOrSharedGpuIsTooNoisy) {
  const std::string hot = R"("throttle_reasons": "power_cap,hardware_thermal")";
  EXPECT_TRUE(compare(one(500), one(600, 0, hot)).is(3, "throttled (hardware_thermal)"));
  EXPECT_TRUE(compare(one(500), one(500, 0, R"("other_processes": 2)")).is(3, "2 other processes"));
  const std::string capped = R"("throttle_reasons": "software_power_cap")";
  EXPECT_TRUE(compare(one(500), one(500, 0, capped)).is(0));
  EXPECT_TRUE(compare(one(500), one(600, 0, capped)).is(1));
}

TEST_F(Compare, ALowerClockLeavesOpenOnlyWhatItCanExplain) {
  const std::string fast = R"("sm_clock_mhz": 1980)";
  const std::string slow = R"("sm_clock_mhz": 1700)";
  EXPECT_TRUE(compare(one(500, 0, fast), one(550, 0, slow)).is(3, "1980 -> 1700"));
  EXPECT_TRUE(compare(one(500, 0, fast), one(650, 0, slow)).is(1, "1980 -> 1700"));
}

TEST_F(Compare, NamesANewCublas) {
  const Context newer = {{"cublas_version", "14.0.0"}};
  EXPECT_TRUE(compare(one(500, 400), one(500, 360, "", newer)).is(0, "0.800 -> 0.720"));
  EXPECT_TRUE(compare(one(500, 400), one(525, 420, "", newer)).is(1, "13.1.0 -> 14.0.0"));
  EXPECT_TRUE(compare(replaced(one(400, 400), "/k/", "/cublas/"),
                      replaced(one(440, 440, "", newer), "/k/", "/cublas/"))
                  .is(0, "1 slowed by the environment"));
}

TEST_F(Compare, SaysWhatChangedAndHowToLookIntoIt) {
  const Reply reply =
      compare(one(500, 0, R"("registers": 128, "local_bytes": 0, "config": "128x128")"),
              one(600, 0,
                  R"("registers": 255, "local_bytes": 64, "config": "64x64",
                     "reproduce": "gemm_bench --one", "profile": "ncu gemm_bench --one")"));
  for (const char* part : {"registers: 128 -> 255", "(spills): 0 -> 64", "128x128 -> 64x64",
                           "reproduce: gemm_bench --one", "ncu gemm_bench --one"}) {
    EXPECT_TRUE(reply.is(1, part));
  }
}

TEST_F(Compare, PolicyOverridesTheThreshold) {
  write("p.json", R"({"threshold": 1, "cases": [{"match": "f32/*", "threshold": 3},
      {"match": "*/8x8x8", "threshold": 10, "why": "tiny"}, {"match": "typo", "threshold": 0}]})");
  EXPECT_TRUE(compare(one(500), one(540), "--policy=p.json").is(0, "\"typo\" matches no case"));
  EXPECT_TRUE(compare(one(500), one(560), "--policy=p.json --threshold=50").is(1, "threshold 10%"));
  write("p.json", R"({"treshold": 1})");
  EXPECT_TRUE(compare(one(500), one(500), "--policy=p.json").is(2, "unknown key \"treshold\""));
  write("p.json", R"({"cases": [{"match": "*", "threshold": "5%"}]})");
  EXPECT_TRUE(compare(one(500), one(500), "--policy=p.json").is(2, "must be a number"));
  for (const char* broken : {R"({"threshold": 1,})", "threshold = 1", R"({"threshold": 1)", ""}) {
    write("p.json", broken);
    EXPECT_TRUE(compare(one(500), one(500), "--policy=p.json").is(2, "a policy looks like"));
  }
  write("p.json", R"({"cases": ["f32/*"]})");
  EXPECT_TRUE(compare(one(500), one(500), "--policy=p.json").is(2, "\"match\""));
}

TEST_F(Compare, PolicyPatternsAreTheShellsHoweverMany) {
  std::string rules = R"({"match": "*", "threshold": 1})";
  std::vector<Timed> before;
  std::vector<Timed> after;
  const std::vector<std::string> forms = {"f32/k/#/x", "f32/k/#/*", "*/#/?", "[ef]32/*/#/x",
                                          "f3\\\\2/k/#/x"};
  for (std::size_t i = 0; i < 20'000; ++i) {
    const std::string number = std::to_string(i);
    const std::string pattern = replaced(forms[i % forms.size()], "#", number);
    if (i > 0) rules += R"(, {"threshold": 30, "match": ")" + pattern + "\"}";
    before.push_back({"f32/k/" + number + "/x", {500}});
    after.push_back({before.back().name, {600}});
  }
  write("p.json", R"({"cases": [)" + rules + "]}");
  const Reply reply = compare(results_json(before), results_json(after), "--policy=p.json");
  EXPECT_TRUE(reply.is(1, "FAIL: 1 slower, 19999 unchanged"));
  EXPECT_FALSE(has(reply.output, "matches no case"));
}

TEST_F(Compare, RecheckDecidesSuspectsOnly) {
  const std::string before = results_json({steady("a", 500), steady("b", 500)});
  const std::string after = results_json({steady("a", 550), steady("b", 500)});
  const auto recheck = [&](const std::string& first, const std::vector<Timed>& second) {
    write("again.json", results_json(second));
    return compare(before, first, "--recheck=again.json");
  };
  EXPECT_TRUE(recheck(after, {steady("a", 500)}).is(0, "before, it was slower at +10.0%"));
  EXPECT_TRUE(recheck(after, {steady("a", 550)}).is(1, "measured again"));
  EXPECT_TRUE(recheck(after, {steady("b", 500)}).is(1)) << "the suspect was not measured again";
  EXPECT_TRUE(recheck(after, {steady("a", 500), {"b", {0}, 0, wrong}}).is(1, "b: wrong"));
  const std::string broken = results_json({{"a", {0}, 0, wrong}, steady("b", 500)});
  EXPECT_TRUE(recheck(broken, {steady("a", 500)}).is(1, "a: wrong"));
}

TEST_F(Compare, JudgesPairsWithoutABaseline) {
  const auto paired = [&](const std::string& extra, const std::string& flags = "") {
    write("run.json",
          results_json({steady("a", 200, 0, R"("against_ratio": 1.0)"), steady("b", 200, 0, extra)},
                       h100({{"against", "old/libgemm.so"}})));
    return gate("compare --paired run.json --threshold=0.5 " + flags);
  };
  EXPECT_TRUE(paired(R"("against_ratio": 1.002, "other_processes": 1)").is(0, "2 unchanged"));
  EXPECT_TRUE(paired(R"("against_ratio": 1.01, "registers": 90, "against_registers": 80)")
                  .is(1, "registers: 80 -> 90"));
  EXPECT_TRUE(paired("").is(0, "1 new"));
  EXPECT_TRUE(paired(R"("against_ratio": NaN)").is(1, "b: wrong"));
  EXPECT_TRUE(paired(skipped + R"(, "against_kernel": "k")").is(1, "only the other build runs it"));
  write("run.json", results_json({steady("second_v2", 2000),
                                  {"second", {0}, 0, skipped + R"(, "against_kernel": "second")"}},
                                 h100({{"against", "old.so"}})));
  EXPECT_TRUE(gate("compare --paired run.json --subset").is(1, "FAIL: 1 missing, 1 new"));
  write("run.json", one(100));
  EXPECT_TRUE(gate("compare --paired run.json").is(2, "--against"));
}

TEST_F(Compare, SharedGpuIsTooNoisyForPairsOnlyWhenTheyScatter) {
  const auto shared = [&](const std::vector<std::string>& ratios) {
    std::vector<Timed> rows;
    rows.reserve(ratios.size());
    for (const std::string& ratio : ratios) {
      rows.push_back({"a", {200}, 0, R"("other_processes": 1, "against_ratio": )" + ratio});
    }
    write("run.json", results_json(rows));
    return gate("compare --paired run.json");
  };
  EXPECT_TRUE(shared({"1.069", "1.07", "1.071"}).is(1, "shared with 1 other process"));
  EXPECT_TRUE(shared({"0.9", "1.07", "1.3"}).is(3, "shared with 1 other process"));
}

TEST_F(Compare, BadUsageIsExitTwo) {
  EXPECT_TRUE(gate("").is(2, "Examples:"));
  EXPECT_TRUE(gate("--help").is(0, "Examples:"));
  EXPECT_TRUE(gate("--version").is(0, "gemm_gate "));
  EXPECT_TRUE(gate("compare only.json").is(2, "BASELINE RESULTS"));
  for (const char* flag : {"--threshold=-1", "--threshold=nan", "--threshold=x", "--thresold=2"}) {
    EXPECT_TRUE(compare(one(9), one(9), flag).is(2)) << flag;
  }
}

}  // namespace
}  // namespace gemm::gate
