// A baseline from one card, and runs on it and on others.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

const std::string home = "0000aaaa", away = "0000bbbb";
const std::string big = "bf16/auto/nn/8192x8192x8192", split = "f32_split/auto/nn/8192x8192x8192";
const std::string sgemm = "f32/auto/nn/4096x4096x4096",
                  own_cublas = "tf32/cublas/nn/1024x1024x1024";

// A run. Factors are of the baseline's times.
struct Day {
  std::string card = home;
  double ours = 1, cublas = 1;
  double of_split = 1;  // On top of `ours`
  std::string split_hash = "aaaa", other_hash = "aaaa";
  Context context{};
  std::string extra = R"("sm_clock_mhz": 1980)";

  std::vector<Timed> cases() const {
    const auto timed = [&](const std::string& name, double us, double peer_us,
                           const std::string& hash) {
      return steady(name, us, peer_us * cublas,
                    fmt::format(R"("launch_hash": "{}", {})", hash, extra));
    };
    return {timed(big, 1330 * ours, 1345, other_hash),
            timed(split, 8270 * ours * of_split, 21000, split_hash),
            timed(sgemm, 2520 * ours, 2670, other_hash),
            timed(own_cublas, 17 * cublas, 17, other_hash.empty() ? "" : "aaaa")};
  }

  std::string json(const std::vector<std::size_t>& chosen = {0, 1, 2, 3}) const {
    Context all = context;
    all["gpu_id"] = card;
    std::vector<Timed> rows;
    rows.reserve(chosen.size());
    for (const std::size_t index : chosen) rows.push_back(cases()[index]);
    return results_json(rows, h100(all));
  }
};

class Cards : public GateTest {
 protected:
  void SetUp() override { store({}); }

  void store(const Day& day) const {
    ASSERT_TRUE(shell("rm -f base.json").is(0));
    ASSERT_TRUE(accept({day.json(), day.json(), day.json()}).is(0));
  }

  Reply accept(const std::vector<std::string>& runs, std::string flags = "") const {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      write(std::to_string(i), runs[i]);
      flags += " " + std::to_string(i);
    }
    return gate("accept base.json " + flags);
  }

  Reply judge_file(const std::string& run, const std::string& flags = "") const {
    write("run.json", run);
    return gate("compare base.json run.json --json=report.json " + flags);
  }
  Reply judge(const Day& day) const { return judge_file(day.json()); }

  std::string reason(const std::string& name) const {
    const auto report = nlohmann::json::parse(read("report.json"));
    for (const auto& item : report["cases"]) {
      if (item["name"] == name) return item["reason_code"];
    }
    return "";
  }
};

TEST_F(Cards, TheSameLaunchesPassOnAnyHealthyCard) {
  EXPECT_TRUE(judge({away, 1, 1, 1.04}).is(0));
  EXPECT_EQ(reason(split), "slower_card");
  EXPECT_EQ(reason(big), "same_launches");
  EXPECT_TRUE(judge({away, 1.09, 1.09}).is(0));
  EXPECT_TRUE(judge({away, 0.9, 0.9}).is(0, "4 unchanged"));
  EXPECT_TRUE(judge({away, 1.3, 1.3}).is(3));
  EXPECT_EQ(reason(split), "unhealthy_card");
}

TEST_F(Cards, ChangedLaunchesOnAnotherCardAreOpenUpToWhatCardsDifferBy) {
  EXPECT_TRUE(judge({away, 1, 1, 1, "bbbb"}).is(0));
  EXPECT_TRUE(judge({away, 1, 1, 1.06, "bbbb"}).is(3, "launch_hash: aaaa -> bbbb"));
  EXPECT_EQ(reason(split), "other_card");
  EXPECT_TRUE(judge({away, 1, 1, 1.15, "bbbb"}).is(1, "FAIL: 1 slower"));
  EXPECT_EQ(reason(split), "slower");
}

TEST_F(Cards, AnUnhealthyCardProvesNoLoss) {
  EXPECT_TRUE(judge({away, 1.4, 1.4, 1.5, "bbbb"}).is(3));
  EXPECT_EQ(reason(split), "other_card");
  EXPECT_TRUE(judge({away, 1.4, 1.4, 1.5, "", ""}).is(3));
  EXPECT_TRUE(judge({away, 1.08, 1.08, 1.15, "bbbb"}).is(1, "FAIL: 1 slower"));
}

TEST_F(Cards, AFasterCardHidesNoLoss) {
  for (const char* hash : {"bbbb", ""})
    EXPECT_TRUE(judge({away, 0.94, 0.94, 1.06, hash}).is(3, split + ": noisy"));
}

TEST_F(Cards, KernelsThatAllLoseDoNotPassForTheCard) {
  EXPECT_TRUE(judge({away, 1.09, 1, 1, "bbbb", "bbbb"}).is(3, "3 noisy"));
  EXPECT_TRUE(judge({away, 1.09, 1, 1, "", ""}).is(3, "3 noisy"));
  EXPECT_TRUE(judge({away, 1.09, 1.09, 1, "bbbb", "bbbb"}).is(3, "3 noisy"));
}

TEST_F(Cards, OnTheBaselinesCardEveryLossCounts) {
  EXPECT_TRUE(judge({home, 1.035, 1.035}).is(1, "3 slower"));
  EXPECT_TRUE(judge({home, 1, 1, 1.03}).is(1, "it launches the same machine code"));
}

TEST_F(Cards, CublasFailsNothing) {
  for (const std::string& card : {home, away}) {
    EXPECT_TRUE(judge({card, 1, 1.3}).is(0));
    EXPECT_EQ(reason(own_cublas), "cublas_itself");
  }
}

TEST_F(Cards, ADriverThatOnlySpeedsCublasUpFailsNothing) {
  const Context driver = {{"driver_version", "590"}};
  for (const std::string hash : {"aaaa", ""}) {
    store({home, 1, 1, 1, hash, hash, {{"driver_version", "580"}}});
    for (const std::string& card : {home, away})
      EXPECT_TRUE(judge({card, 1, 0.97, 1, hash, hash, driver}).is(0));
  }
}

TEST_F(Cards, ALowerClockPassesNothing) {
  for (const std::string& card : {home, away}) {
    const Reply reply = judge({card, 1.035, 1, 1, "", "", {}, R"("sm_clock_mhz": 1920)"});
    EXPECT_TRUE(reply.exit_code == 1 || reply.exit_code == 3) << reply.output;
  }
}

TEST_F(Cards, TheProbesOfAnOlderReleaseDecideNothing) {
  const auto probed = [](const char* card, const char* fma_us) {
    return Day{card, 1, 1, 1, "", "", {{"probe_version", "1"}, {"probe_fma_us", fma_us}}};
  };
  store(probed("0000aaaa", "300"));
  EXPECT_TRUE(judge(probed("0000bbbb", "282")).is(0, "4 unchanged"));
}

TEST_F(Cards, AGraphTimeOfAnotherLengthStillShowsALargeLoss) {
  const auto day = [](double us, int launches) {
    Day with_graph;
    with_graph.extra = fmt::format(
        R"("train_us": {}, "train_clock": "graph", "train_launches": {})", us, launches);
    return with_graph;
  };
  store(day(10, 32));
  EXPECT_TRUE(judge(day(11, 16)).is(0));
  EXPECT_TRUE(judge(day(15, 16)).is(3, "graph time: 10.00 us (graph, 32 launches) -> 15.00 us"));
}

TEST_F(Cards, EachLineNamesItsCardAndCommit) {
  store({home, 1, 1, 1, "aaaa", "aaaa", {{"commit", "1111"}}});
  const Day later{away, 1.04, 1.04, 1, "aaaa", "aaaa", {{"commit", "2222"}}};
  ASSERT_TRUE(accept({later.json({1})}, "--subset").is(0, "1 updated"));
  EXPECT_EQ(shell(R"(grep -c '"gpu_id": "0000aaaa", "commit": "1111"' base.json)").output, "3\n");
  EXPECT_TRUE(judge({away, 1.08, 1.08}).is(1, "FAIL: 1 slower"));
  EXPECT_EQ(reason(split), "slower");
}

TEST_F(Cards, ALineHoldsTheRunsOfOneCard) {
  const Day other{away, 1.04, 1.04};
  ASSERT_TRUE(accept({other.json(), Day().json(), other.json()}).is(0, "several cards"));
  EXPECT_TRUE(judge(other).is(0, "4 unchanged"));
  EXPECT_TRUE(judge({away, 1.04, 1.04, 1.03}).is(1));
}

TEST_F(Cards, ShardsKeepTheirCards) {
  write("a.json", Day{home, 1.04, 1, 1, "aaaa", "aaaa", {{"shard", "1/2"}}}.json({0}));
  write("b.json", Day{away, 1.04, 1, 1, "aaaa", "aaaa", {{"shard", "2/2"}}}.json({1}));
  ASSERT_TRUE(gate("merge --out=all.json a.json b.json").is(0));
  EXPECT_TRUE(
      judge_file(read("all.json"), "--subset").is(1, "1 slower, 1 slowed by the environment"));
}

TEST_F(Cards, OnlyChangedCodeDrifts) {
  const Day slower_card{away, 1.04, 1.04, 1.03};
  ASSERT_TRUE(accept({slower_card.json()}).is(0));
  EXPECT_FALSE(has(read("base.json"), "best_us"));
  ASSERT_TRUE(accept({Day{away, 1.04, 1.04, 1.03 * 1.019, "bbbb"}.json()}).is(0));
  EXPECT_FALSE(has(judge({away, 1.04, 1.04, 1.03 * 1.019 * 1.01, "bbbb"}).output, "drift"));
  EXPECT_TRUE(judge({away, 1.04, 1.04, 1.03 * 1.019 * 1.01, "cccc"}).is(0, "drifted to 2.9%"));
}

TEST_F(Cards, ABaselineThatLostAnOriginIsRefused) {
  store({home, 1, 1, 1, "aaaa", "aaaa", {}, R"("compiler": "nvcc 13")"});
  ASSERT_TRUE(shell("sed -i /nvcc/d base.json").is(0));
  EXPECT_TRUE(judge(Day()).is(2, "\"origins\" lacks"));
}

TEST_F(Cards, APageShowsOneMeasurementOfACaseThatWasMeasuredAgain) {
  store({home, 1, 1, 1, "aaaa", "aaaa", {{"commit", "1111"}}});
  write("run.json", Day{home, 1, 1, 1.5, "aaaa", "aaaa", {{"commit", "2222"}}}.json());
  write("again.json", Day{home, 1, 1, 1.1, "aaaa", "aaaa", {{"commit", "2222"}}}.json({1}));
  ASSERT_TRUE(
      gate("report --out=page.html --baseline=base.json --recheck=again.json run.json").is(0));
  const std::string page = read("page.html");
  const std::size_t start = page.find("<td>" + split + "</td>", page.find(R"(id="cases")"));
  const std::string row = page.substr(start, page.find("</tr>", start) - start);
  for (const char* cell : {"8.270 ms", "9.097 ms", "+10.0%"}) EXPECT_TRUE(has(row, cell));
  EXPECT_FALSE(has(row, "12.4"));
  EXPECT_TRUE(has(page, "Before: commit 1111; now: commit 2222"));
}

}  // namespace
}  // namespace gemm::gate
