// What a case is judged by and told with: graph times, tails, slow repetitions, drift and builds.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

const Context host = {{"gemm_format_version", "1"}, {"gpu_name", "none"}};

class Readings : public GateTest {
 protected:
  static std::string one(double time_us, const std::string& extra,
                         const Context& context = h100()) {
    return results_json({steady("a", time_us, 0, extra)}, context);
  }

  // One row for each of `extras`.
  Reply paired(double time_us, const std::vector<std::string>& extras,
               const Context& context = h100()) const {
    std::vector<Timed> rows;
    rows.reserve(extras.size());
    for (const std::string& extra : extras) rows.push_back({"a", {time_us}, 0, extra});
    write("run.json", results_json(rows, context));
    return gate("compare --paired run.json --threshold=0.5 --json=report.json");
  }

  Reply stored(const std::string& before, const std::string& after) const {
    write("run.json", before);
    EXPECT_TRUE(shell("rm -f base.json").is(0));
    EXPECT_TRUE(gate("accept base.json run.json").is(0));
    return compare(read("base.json"), after, "--json=report.json");
  }

  nlohmann::json reported() const { return nlohmann::json::parse(read("report.json"))["cases"][0]; }
};

std::string graph(double us, const std::string& clock = "graph", int launches = 32) {
  return fmt::format(R"("train_us": {}, "train_clock": "{}", "train_launches": {})", us, clock,
                     launches);
}

std::vector<std::string> ratios(double of_time, double of_graph) {
  return {5, fmt::format(R"("against_ratio": {}, "against_train_ratio": {}, {})", of_time, of_graph,
                         graph(2.6))};
}

std::string tails(double ours_us, double theirs_us = 101) {
  return fmt::format(R"("against_ratio": 1.001, "tail_us": {}, "against_tail_us": {})", ours_us,
                     theirs_us);
}

TEST_F(Readings, AGraphTimeShowsOnePercentInFiveMicroseconds) {
  EXPECT_TRUE(paired(5, ratios(0.995, 1.01)).is(1, "in the graph time"));
  EXPECT_EQ(reported()["judged_by"], "train");
  EXPECT_NEAR(reported()["change_percent"], -0.5, 1e-4);
  EXPECT_NEAR(reported()["train_change_percent"], 1, 1e-4);
  EXPECT_LT(reported()["smallest_visible_percent"], 1);
  EXPECT_TRUE(paired(5, ratios(1.014, 1.003)).is(0, "PASS: 1 unchanged\n"));
}

TEST_F(Readings, AGraphThatAnotherProcessInterruptedIsNotJudged) {
  const auto run = [&](int others, double graph_us, double of_graph, double of_time = 1.001) {
    return paired(
        64, {5, fmt::format(
                    R"("other_processes": {}, "against_ratio": {}, "against_train_ratio": {}, {})",
                    others, of_time, of_graph, graph(graph_us))});
  };
  EXPECT_TRUE(run(1, 124, 2).is(0, "PASS: 1 unchanged"));
  EXPECT_TRUE(run(1, 62, 0.5).is(0, "PASS: 1 unchanged"));
  EXPECT_TRUE(run(1, 124, 4, 2).is(1, "+100.0%"));
  EXPECT_TRUE(run(1, 62, 1.02).is(1, "in the graph time"));
  EXPECT_TRUE(run(0, 124, 2).is(1, "in the graph time"));
}

TEST_F(Readings, APassAfterAnUpgradeNamesBothVersions) {
  const auto against = [&](const std::string& older) {
    const std::string row = R"("against_ratio": 1, "compiler": "triton 3.6", "against_compiler": )";
    return paired(64, {5, row + '"' + older + '"'});
  };
  EXPECT_TRUE(against("triton 3.5").is(0, "has triton 3.5; this one has triton 3.6."));
  EXPECT_FALSE(against("triton 3.6").is(0, "this one has"));
}

TEST_F(Readings, AGraphTimeDoesNotExcuseASingleLaunch) {
  EXPECT_TRUE(paired(5, ratios(1.1, 0.9)).is(1, "a single launch went from 4.545 us to 5.000 us"));
  EXPECT_TRUE(stored(one(20, graph(17)), one(23, graph(17))).is(1, "a single launch"));
}

TEST_F(Readings, ABaselineKeepsGraphTimesAndComparesOnlyLikeOnes) {
  EXPECT_TRUE(stored(one(20, graph(17)), one(20.6, graph(17.6))).is(1, "in the graph time"));
  for (const std::string& unlike : {graph(19, "cupti"), graph(19, "graph", 16), std::string()}) {
    EXPECT_TRUE(stored(one(20, graph(17)), one(20, unlike)).is(0));
    EXPECT_EQ(reported()["judged_by"], "time");
  }
  write("1.json", one(20, graph(17)));
  write("2.json", one(20, graph(19, "cupti")));
  ASSERT_TRUE(gate("accept mixed.json 1.json 2.json").is(0));
  EXPECT_FALSE(has(read("mixed.json"), "train"));
  ASSERT_TRUE(gate("accept mixed.json 1.json").is(0, "1 updated"));
}

TEST_F(Readings, ASlowTailIsSlower) {
  for (const Context& context : {h100(), host}) {
    const Reply reply = paired(
        100, {tails(1000), tails(1002), tails(1040, 130), tails(1001), tails(1000, 104)}, context);
    EXPECT_TRUE(reply.is(1, "the tail, its slowest tenth of launches, went from"));
  }
  EXPECT_TRUE(
      stored(one(500, R"("tail_us": 505)"), one(500, R"("tail_us": 650)")).is(1, "in the tail"));
  EXPECT_TRUE(stored(one(500, R"("tail_us": 505)", host), one(500, R"("tail_us": 5000)", host))
                  .is(3, "a busier host"));
}

TEST_F(Readings, ATailThatAlsoLiftsTheTimeIsNamed) {
  const auto with_tail = [&](double us) {
    return paired(130, {5, replaced(tails(us), "1.001", "1.3")});
  };
  EXPECT_TRUE(with_tail(1000).is(1, "the tail, its slowest tenth of launches, went from"));
  EXPECT_FALSE(has(with_tail(131).output, "the tail"));
}

TEST_F(Readings, AStalledLaunchIsNoTail) {
  EXPECT_TRUE(paired(100, {tails(101), tails(900), tails(102), tails(400), tails(101)}).is(0));
  EXPECT_TRUE(paired(100, {tails(900)}).is(0));
  EXPECT_TRUE(paired(100, {5, tails(1300, 500)}, host).is(0, "but stalls can explain that"));
}

TEST_F(Readings, SlowRepetitionsGetAWarning) {
  const std::vector<double> usual = {100, 100.1, 99.9, 100, 100.2, 99.8, 100, 100.1, 99.9, 100};
  std::vector<double> stalling = usual;
  stalling[3] = stalling[7] = 1000;
  const std::string before = results_json({{"a", usual}}, {});
  const Reply reply = compare(before, results_json({{"a", stalling}}, {}));
  EXPECT_TRUE(reply.is(0, "warning: the median passes over repetitions"));
  EXPECT_TRUE(reply.is(0, "2 of its 10 repetitions took far longer"));
  EXPECT_FALSE(has(compare(before, before).output, "far longer"));
}

TEST_F(Readings, APassSaysWhatItCouldSee) {
  const std::string both = results_json({steady("short", 5), steady("long", 5000)});
  EXPECT_TRUE(compare(both, both, "--json=report.json --markdown=m.md --junit=j.xml")
                  .is(0, "PASS: 2 unchanged; 1 could hide twice the threshold\n"));
  const double visible = reported()["smallest_visible_percent"];
  EXPECT_TRUE(has(read("report.json"), "\"blind_spots\": 1,"));
  ASSERT_TRUE(gate("report --out=p.html before.json after.json").is(0));
  for (const char* file : {"m.md", "j.xml", "p.html"}) {
    EXPECT_TRUE(has(read(file), fmt::format("{:.1f}%", visible)));
  }
  const auto slowed = [](double percent) {
    return results_json({steady("short", 5 + percent / 20), steady("long", 5000)});
  };
  EXPECT_TRUE(compare(both, slowed(visible)).is(1));
  EXPECT_TRUE(compare(both, slowed(5)).is(3)) << "too small to prove, too large to call unchanged";
}

TEST_F(Readings, SmallAcceptedStepsAddUpToADrift) {
  double time_us = 1000;
  for (const double step : {1.0, 0.9, 1.015, 1.015}) {
    write("run.json", one(time_us *= step, ""));
    ASSERT_TRUE(gate("accept base.json run.json").is(0));
  }
  EXPECT_TRUE(has(read("base.json"), "\"best_us\": 900"));
  write("run.json", one(time_us * 1.015, ""));
  EXPECT_TRUE(
      gate("compare base.json run.json --json=report.json").is(0, "drifted to 4.6% over its best"));
  EXPECT_NEAR(reported()["drift_percent"], 4.568, 0.01);
  EXPECT_TRUE(gate("accept base.json run.json").is(0, "a +4.57%"));
  ASSERT_TRUE(gate("accept base.json run.json --reset-best").is(0));
  EXPECT_FALSE(has(gate("compare base.json run.json").output, "drift"));
}

std::string build(const std::string& compiler, const std::string& flags, const std::string& hash,
                  const std::string& prefix = "") {
  return fmt::format(R"("{0}compiler": "{1}", "{0}flags": "{2}", "{0}code_hash": "{3}")", prefix,
                     compiler, flags, hash);
}

TEST_F(Readings, AFailureSaysHowTheBuildChanged) {
  const std::string before = one(500, build("nvcc 13.0", "-O3 -g -I/private/a", "aa"));
  const auto after = [&](const std::string& extra) { return stored(before, one(600, extra)); };
  const Reply reply =
      after(build("nvcc 13.1", "-O0 -g -I/private/b", "bb") + R"(, "declarations": "reads_c")");
  for (const char* part :
       {"compiler: nvcc 13.0 -> nvcc 13.1\n", "flags: -O3 -> -O0\n", "code_hash: aa -> bb\n"}) {
    EXPECT_TRUE(reply.is(1, part));
  }
  EXPECT_FALSE(has(read("base.json"), "private"));
  EXPECT_TRUE(after(build("nvcc 13.0", "-O3 -g -I/b", "bb"))
                  .is(1, "both from nvcc 13.0 with the same flags"));
  EXPECT_TRUE(
      after(build("nvcc 13.0", "-O3 -g -I/b", "aa")).is(1, "the machine code is identical"));
  EXPECT_FALSE(has(after("").output, "code"));
  const std::string builds =
      build("g++", "-O0", "bb") + ", " + build("g++", "-O3", "aa", "against_");
  EXPECT_TRUE(paired(500, {5, R"("against_ratio": 6.69, )" + builds})
                  .is(1, "flags: -O3 -> -O0\n  code_hash: aa -> bb, both from g++\n"));
}

TEST_F(Readings, AFailureNamesANewDeclaration) {
  EXPECT_TRUE(
      stored(one(500, R"("kernel": "k")"), one(600, R"("kernel": "k", "declarations": "reads_c")"))
          .is(1, "declarations: none -> reads_c"));
}

TEST_F(Readings, ANewHashAloneKeepsTheBaselineAsItIs) {
  ASSERT_TRUE(
      stored(one(500, build("g++", "-O3", "aa")), one(500, build("g++", "-O3", "bb"))).is(0));
  ASSERT_TRUE(gate("accept base.json after.json").is(0, "1 kept"));
  EXPECT_EQ(read("base.json"), read("before.json"));
}

TEST_F(Readings, ALauncherIsSlowerByAQuarterAndTenMicrosecondsOfItsQuickestCall) {
  const auto judge = [&](double before_us, double after_us) {
    std::vector<std::string> rows;
    for (const double noise : {3.0, 1.0, 2.0, 2.0, 4.0}) {
      rows.push_back(fmt::format(R"("against_ratio": 1, "host_us": {}, "against_host_us": {})",
                                 after_us * noise, before_us));
    }
    return paired(200, rows);
  };
  EXPECT_TRUE(judge(40, 51).is(
      1, "the host's time for a call went from at most 40.00 us to at least 51.00 us"));
  EXPECT_EQ(reported()["reason_code"], "host_time");
  EXPECT_TRUE(judge(100, 124).is(0));
  EXPECT_TRUE(judge(3, 12).is(0));
  EXPECT_TRUE(judge(1000, 40).is(0));
}

TEST_F(Readings, ABusyHostDoesNotMakeALauncherSlowerNorHideAMillisecond) {
  using Calls = std::vector<std::pair<double, double>>;
  const auto judge = [&](const Calls& calls, double added_us) {
    std::vector<std::string> rows;
    for (const auto& [ours, theirs] : calls) {
      rows.push_back(fmt::format(R"("against_ratio": 1, "host_us": {}, "against_host_us": {})",
                                 ours + added_us, theirs));
    }
    return paired(200, rows);
  };
  // Two copies of one build, beside an H200.
  const Calls one_quick_call = {{36, 39.7}, {45, 65}, {32.1, 56.8}, {48.8, 44.7}, {33.2, 14.1}};
  const Calls overlapping = {{75.7, 53.9}, {125.6, 81.7}, {68.3, 77.4}, {93.8, 79.3}, {89.3, 71.3}};
  const Calls too_few = {overlapping.front()};
  for (const Calls& calls : {one_quick_call, overlapping, too_few}) {
    EXPECT_TRUE(judge(calls, 0).is(0));
    EXPECT_TRUE(judge(calls, 1000).is(1, "host_time"));
  }
  EXPECT_TRUE(judge(one_quick_call, 50).is(1, "host_time"));
}

TEST_F(Readings, TwoProcessesMayDifferByALaunchsCostButNotByTwoPercent) {
  const Context apart = h100({{"against_process", "own"}});
  EXPECT_TRUE(paired(6, ratios(1.03, 1), apart).is(0));
  EXPECT_TRUE(paired(6, ratios(1.03, 1)).is(3));
  EXPECT_TRUE(paired(10, ratios(1, 1.02), apart).is(1));
}

TEST_F(Readings, SaysWhenAChangeReachedNoLaunch) {
  const auto judge = [&](const char* hash, const char* commit) {
    const std::string row =
        fmt::format(R"("against_ratio": 1, "launch_hash": "a", "against_launch_hash": "{}")", hash);
    return paired(200, {5, row}, h100({{"source_commit", commit}, {"against_commit", "c0"}}));
  };
  const std::string remark = "every launch is the same";
  EXPECT_TRUE(judge("a", "c0-dirty").is(0, remark));
  EXPECT_FALSE(has(judge("b", "c0-dirty").output, remark));
  EXPECT_FALSE(has(judge("a", "c0").output, remark));
}

TEST_F(Readings, ATimeInQuotesIsNoWrongKernel) {
  const std::string row = R"({"name": "a", "real_time": 5, "time_unit": "us"})";
  EXPECT_TRUE(compare(plain_json(row), plain_json(replaced(row, "5", "\"5\"")))
                  .is(2, "row 1 has its real_time in quotes"));
}

}  // namespace
}  // namespace gemm::gate
