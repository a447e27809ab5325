// A baseline from one card, and runs on another: with probes, and with only cuBLAS to go by.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "input/case_name.hpp"
#include "judge/comparison.hpp"
#include "tests/fixtures.hpp"

namespace gemm::gate {
namespace {

// Each limit's time, beside the first card's.
struct Card {
  std::string id = "0000aaaa";
  double tensor = 1;
  double fma = 1;
  double memory = 1;
};

const Card weak_tensor{"0000bbbb", 1.04};
const Card strong_tensor{"0000cccc", 0.96};
const Card weak_memory{"0000dddd", 1, 0.99, 1.04};

const std::string big = "bf16/auto/nn/8192x8192x8192";
const std::string split = "f32_split/auto/nn/8192x8192x8192";
const std::string sgemm = "f32/auto/nn/4096x4096x4096";
const std::string thin = "bf16/auto/nn/1x16384x16384";

class Cards : public GateTest {
 protected:
  // `slowed` is the start of the names of the cases that take `factor` times as long.
  static std::vector<Timed> cases_on(const Card& card, const std::string& slowed, double factor) {
    const auto timed = [&](const std::string& name, double us, double peer_us, double tflop,
                           double gigabytes) {
      if (name.rfind(slowed, 0) == 0) us *= factor;
      return steady(
          name, us, peer_us,
          fmt::format(R"("tflops": {}, "gbps": {})", tflop * 1e6 / us, gigabytes * 1e6 / us));
    };
    return {timed(big, 1330 * card.tensor, 1345 * card.tensor, 1.1, 0.4),
            timed(split, 8270 * card.tensor, 21000 * card.fma, 1.1, 0.8),
            timed(sgemm, 2520 * card.fma, 2670 * card.fma, 0.137, 0.2),
            timed(thin, 185 * card.memory, 186 * card.memory, 0.0005, 0.537)};
  }

  static Context context_of(const Card& card, Context more = {}) {
    more.insert({{"gpu_id", card.id},
                 {"peak_gbps", "3352"},
                 {"peak_tflops_bf16", "1070"},
                 {"peak_tflops_f32", "66.9"},
                 {"peak_tflops_f32_split", "357"},
                 {"probe_version", "1"},
                 {"probe_tensor_us", std::to_string(400 * card.tensor)},
                 {"probe_fma_us", std::to_string(300 * card.fma)},
                 {"probe_memory_us", std::to_string(200 * card.memory)},
                 {"probe_launch_us", "2.5"}});
    return h100(more);
  }

  static std::string run_on(const Card& card, const std::string& slowed = "", double factor = 1,
                            const Context& more = {}) {
    return results_json(cases_on(card, slowed, factor), context_of(card, more));
  }

  // Enough problems for cuBLAS to show the tensor cores' change. `split` is slowed by `factor`.
  static std::string with_tensor_peers(const Card& card, double factor, const Context& more = {}) {
    std::vector<Timed> cases = cases_on(card, split, factor);
    for (const char* layout : {"nt", "tn", "tt"}) {
      cases.emplace_back(cases[0]).name = replaced(big, "nn", layout);
    }
    return results_json(cases, context_of(card, more));
  }

  Reply accept(const std::vector<std::string>& runs, std::string flags = "") const {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      write(std::to_string(i), runs[i]);
      flags += " " + std::to_string(i);
    }
    return gate("accept base.json " + flags);
  }

  Reply judge(const std::string& run, const std::string& flags = "") const {
    write("run.json", run);
    return gate("compare base.json run.json " + flags);
  }

  void expect_every_card_judged_right(const Context& more = {}) const {
    for (const Card& card : {Card(), weak_tensor, strong_tensor, weak_memory}) {
      SCOPED_TRACE(card.id);
      EXPECT_TRUE(judge(run_on(card, "", 1, more)).is(0));
      EXPECT_TRUE(judge(run_on(card, "", 1.03, more)).is(1, "FAIL: 4 slower"));
      for (const std::string& name : {big, split, sgemm, thin}) {
        const Reply reply = judge(run_on(card, name, 1.03, more));
        EXPECT_TRUE(reply.is(1, name + ": slower"));
        EXPECT_TRUE(reply.is(1, "FAIL: 1 slower"));
      }
    }
  }
};

TEST_F(Cards, EachCaseIsJudgedByTheProbesThatLimitIt) {
  ASSERT_TRUE(accept({run_on({}), run_on({}), run_on({})}).is(0));
  expect_every_card_judged_right();
  EXPECT_TRUE(
      judge(run_on(weak_tensor)).is(0, "the card is slower: by 4.0% here, as its probes show"));
  EXPECT_TRUE(judge(run_on(strong_tensor, split, 1.03)).is(1, "which hides a slowdown"));
  EXPECT_TRUE(judge(run_on({"0000eeee", 1.2})).is(3, "the card is slower"));
}

TEST_F(Cards, ProbesNeedNoCublas) {
  ASSERT_TRUE(accept({run_on({}), run_on({}), run_on({})}).is(0));
  expect_every_card_judged_right({{"cublas_version", "14"}});
}

TEST_F(Cards, APeerOfLikeSpeedOutweighsAProbeThatCaughtAnotherClock) {
  ASSERT_TRUE(accept({run_on({}), run_on({}), run_on({})}).is(0));
  EXPECT_TRUE(
      judge(run_on({}, sgemm, 1.03, {{"probe_fma_us", "304.5"}})).is(1, sgemm + ": slower"));
  EXPECT_TRUE(judge(run_on({}, sgemm, 1.01, {{"probe_fma_us", "295.5"}})).is(0, "4 unchanged"));
}

TEST_F(Cards, CublasCorrectsAProbeThatMovesLessThanRealKernels) {
  const auto run = [](double tensor, double factor) {
    const Card card{tensor == 1 ? "0000aaaa" : "0000bbbb", tensor};
    return with_tensor_peers(card, factor, {{"probe_tensor_us", "400"}});
  };
  for (const double second_card : {1.0, 1.025}) {
    ASSERT_TRUE(shell("rm -f base.json").is(0));
    ASSERT_TRUE(accept({run(1, 1), run(second_card, 1), run(1, 1)}).is(0));
    EXPECT_TRUE(judge(run(1.025, 1)).is(0));
    EXPECT_TRUE(judge(run(1.04, 1)).is(0, "as cuBLAS's times show"));
    EXPECT_TRUE(judge(run(0.975, 1.03)).is(1, split + ": slower"));
  }
}

TEST_F(Cards, AShortCublasCaseFailsOnAnotherCardOnlyByMoreThanCardsDiffer) {
  const auto run = [](const char* id, const std::string& kernel, double factor) {
    std::vector<Timed> cases = cases_on({id}, "", 1);
    cases.push_back(
        steady("tf32/" + kernel + "/nn/1024x1024x1024", 17, 16,
               fmt::format(R"("train_us": {}, "train_clock": "graph", "train_launches": 16)",
                           15 * factor)));
    return results_json(cases, context_of({id}, {}));
  };
  for (const std::string kernel : {"cublaslt", "auto"}) {
    ASSERT_TRUE(shell("rm -f base.json").is(0));
    const std::string stored = run("0000aaaa", kernel, 1);
    ASSERT_TRUE(accept({stored, stored, stored}).is(0));
    EXPECT_TRUE(judge(run("0000bbbb", kernel, 1.08)).is(kernel == "auto" ? 1 : 0));
    EXPECT_TRUE(judge(run("0000bbbb", kernel, 1.2)).is(1));
    EXPECT_TRUE(judge(run("0000aaaa", kernel, 1.07)).is(1));
  }
}

TEST_F(Cards, ProbesOfAnotherVersionAreNotCompared) {
  ASSERT_TRUE(accept({run_on({})}).is(0));
  const Context other = {{"probe_version", "2"}, {"probe_tensor_us", "800"}};
  EXPECT_TRUE(judge(run_on(weak_tensor, "", 1, other)).is(0, "as cuBLAS's times show"));
}

TEST_F(Cards, RunsOfSeveralCardsMakeOneSharpBaseline) {
  ASSERT_TRUE(accept({run_on(weak_tensor), run_on({}), run_on(weak_memory)}).is(0));
  expect_every_card_judged_right({{"cublas_version", "14"}});
}

TEST_F(Cards, ASubsetKeepsEachCaseWithItsOwnProbes) {
  ASSERT_TRUE(accept({run_on({})}).is(0));
  const std::string part = results_json({cases_on(weak_memory, "", 1)[3]}, context_of(weak_memory));
  ASSERT_TRUE(accept({part}, "--subset").is(0, "1 updated"));
  expect_every_card_judged_right({{"cublas_version", "14"}});
  ASSERT_TRUE(
      accept({replaced(replaced(part, "probe_", "other_"), thin, "f16/k/nn/8x8x8")}, "--subset")
          .is(0, "1 added"));
  EXPECT_EQ(shell("grep -c '\"name.*origin' base.json").output, "4\n");
}

TEST_F(Cards, CasesWithProbesAndWithoutShareABaseline) {
  const Card second{"0000bbbb", 0.97};
  ASSERT_TRUE(accept({with_tensor_peers({}, 1.5, {{"probe_version", ""}})}).is(0));
  const std::string part = results_json({cases_on(second, "", 1)[1]}, context_of(second));
  ASSERT_TRUE(accept({part}, "--subset").is(0, "1 updated"));
  for (const Card& card : {Card(), second, weak_tensor}) {
    SCOPED_TRACE(card.id);
    EXPECT_TRUE(judge(with_tensor_peers(card, 1)).is(0));
    EXPECT_TRUE(judge(with_tensor_peers(card, 1.04)).is(1, split + ": slower"));
  }
}

TEST_F(Cards, ShardsKeepTheProbesOfTheirCards) {
  ASSERT_TRUE(accept({run_on({})}).is(0));
  const auto shard = [&](const std::string& place, const Card& card, std::size_t index) {
    return results_json({cases_on(card, split, 1.03)[index]}, context_of(card, {{"shard", place}}));
  };
  write("a.json", shard("1/2", weak_tensor, 0));
  write("b.json", shard("2/2", strong_tensor, 1));
  ASSERT_TRUE(gate("merge --out=all.json a.json b.json").is(0));
  EXPECT_TRUE(judge(read("all.json"), "--subset").is(1, "1 slower, 1 slowed by the environment"));
}

TEST_F(Cards, AcceptStoresASlowdownThatTheCardHides) {
  ASSERT_TRUE(accept({run_on({})}).is(0));
  const std::string hidden = run_on(strong_tensor, split, 1 / strong_tensor.tensor);
  ASSERT_TRUE(accept({hidden}).is(0, "drifted from their best"));
  EXPECT_TRUE(judge(hidden).is(0, "for 1 case; if they are meant"));
}

TEST_F(Cards, ABaselineThatLostAnOriginIsRefused) {
  ASSERT_TRUE(accept({run_on({})}).is(0));
  ASSERT_TRUE(shell("sed -i /probe_version/d base.json").is(0));
  EXPECT_TRUE(judge(run_on({})).is(2, "\"origins\" lacks"));
}

TEST_F(Cards, WhatNothingTellsOfTheCardIsLeftOpen) {
  const auto lone = [&](const Card& card, double factor) {
    return results_json({cases_on(card, split, factor)[1]},
                        context_of(card, {{"probe_version", ""}}));
  };
  EXPECT_TRUE(compare(lone({}, 1), lone({}, 1.03)).is(1));
  EXPECT_TRUE(
      compare(lone({}, 1), lone({"0000bbbb"}, 1)).is(0, "1 could hide twice the threshold"));
  EXPECT_TRUE(compare(lone({}, 1), lone({"0000bbbb"}, 1.03)).is(3, "the card alone may move it"));
  EXPECT_TRUE(compare(lone({}, 1), lone({"0000bbbb"}, 1.06)).is(1));
}

// The shipped baseline's figures as one run on another card. A kernel feels the tensor cores'
// change by its speed beside cuBLAS's, which is not how the gate models it.
Run on_another_card(const Run& baseline, double tensor) {
  Run run = baseline;
  run.context =
      Record().add("gpu_id", "0000bbbb").add("peak_gbps", "3352").add("peak_tflops_f32", "66.9");
  for (const Field& field : baseline.context.fields) run.context.fields.push_back(field);
  for (const auto& [types, peak] : std::map<std::string, double>{{"bf16", 1070},
                                                                 {"f16", 1070},
                                                                 {"f16_f32", 1070},
                                                                 {"f16_acc16", 1070},
                                                                 {"e4m3", 2141},
                                                                 {"tf32", 535},
                                                                 {"f32_split", 357}}) {
    run.context.add("peak_tflops_" + types, peak);
  }
  for (Case& item : run.cases) {
    const CaseName name = *parse_case_name(item.name);
    const bool feels = name.types == "f32_split"
                           ? item.time.vs_cublas.value > 2
                           : std::min({name.m, name.n, name.k}) >= 768 && name.types != "f32";
    const double peer = feels && name.types != "f32_split" ? tensor : 1;
    const double ours =
        name.is_cublas() ? peer
                         : (feels ? std::pow(tensor, std::fmin(1, item.time.vs_cublas.value)) : 1);
    item.time.us = {item.time.us.value * ours, 0.0005, 1, 4};
    item.time.vs_cublas = {item.time.vs_cublas.value * peer / ours, 0.0005, 1, 4};
    const double bytes =
        name.types == "e4m3" ? 1 : (name.types.find("16") != std::string::npos ? 2 : 4);
    item.tflops = 2e-6 * name.m * name.n * name.k / item.time.us.value;
    item.gbps =
        1e-3 * bytes * (name.m * name.k + name.k * name.n + name.m * name.n) / item.time.us.value;
  }
  return run;
}

Verdict verdict_when_slowed(const Run& baseline, Run run, std::size_t index, double factor) {
  Case& item = run.cases[index];
  item.time.us.value *= factor;
  for (double* speed : {&item.time.vs_cublas.value, &item.tflops, &item.gbps}) *speed /= factor;
  return compare(baseline, run, {}).findings[index].verdict;
}

TEST(ShippedBaseline, SeesSixPercentInEveryLongKernelOnAnotherCard) {
  const gate::Run baseline = read_run(RELEASED_FOLDER "/e1e3b91/h100.json");
  for (const double tensor : {0.96, 1.0, 1.04}) {
    SCOPED_TRACE(tensor);
    const gate::Run run = on_another_card(baseline, tensor);
    const Comparison same = compare(baseline, run, {});
    EXPECT_EQ(same.count(Verdict::slower), 0U);
    EXPECT_LE(same.count(Verdict::noisy), 4U);
    int long_kernels = 0;
    for (std::size_t i = 0; i < run.cases.size(); ++i) {
      if (baseline.cases[i].time.us.value < 170) continue;
      ++long_kernels;
      EXPECT_EQ(verdict_when_slowed(baseline, run, i, 1.06), Verdict::slower) << run.cases[i].name;
    }
    EXPECT_GT(long_kernels, 80);
  }
}

TEST(ShippedBaseline, SeesEightPercentInTheLargestSplitProduct) {
  const gate::Run baseline = read_run(RELEASED_FOLDER "/e1e3b91/h100.json");
  const auto is_it = [](const Case& item) { return item.name == split; };
  const auto index =
      std::find_if(baseline.cases.begin(), baseline.cases.end(), is_it) - baseline.cases.begin();
  EXPECT_EQ(verdict_when_slowed(baseline, baseline, index, 1.08), Verdict::slower);
}

}  // namespace
}  // namespace gemm::gate
