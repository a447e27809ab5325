// Which cases of a paired run are measured again, how, and which measurement decides.
#include "verdicts.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace gemm::compare {
namespace {

using gate::Verdict;

struct Ratio {
  double percent, error_percent = 0.05;
};

// A kernel's first, second and third measurement.
using Script = std::map<std::string, std::vector<Ratio>>;

class Rechecks : public testing::Test {
 protected:
  // Among a hundred steady cases, at a threshold of 0.5%.
  void judge(Script script, bool report_only = false) {
    for (int i = 0; i < 100; ++i) script["steady" + std::to_string(i)] = {{0}};
    const auto measure = [&](const Words& kernels) {
      gate::Run run;
      run.context.add("gemm_format_version", "1").add("gpu_name", "simulated").add("against", "b");
      for (const std::string& kernel : kernels) {
        const Ratio ratio = script.at(kernel).at(measured_[kernel]++);
        gate::Case& item = run.cases.emplace_back();
        item.name = kernel;
        item.time.us = {1000, 0.0005, 1, 4};
        item.time.against_ratio = {1 + ratio.percent / 100, ratio.error_percent / 100, 1, 4};
      }
      return run;
    };
    Words all;
    for (const auto& [kernel, ratios] : script) all.push_back(kernel);
    verdicts_ = judge_pairs(measure(all), {gate::load_policy("", 0.5), false, report_only},
                            [&](const Cases& cases, const Recheck& recheck) {
                              flags_.push_back(recheck.flags);
                              Words kernels;
                              for (const gate::Case* item : cases) kernels.push_back(item->name);
                              return measure(kernels);
                            });
  }

  // With the number of its measurements.
  std::pair<Verdict, int> outcome(const std::string& kernel) {
    const auto is_it = [&](const gate::Finding& finding) { return finding.name == kernel; };
    return {std::find_if(verdicts_.findings.begin(), verdicts_.findings.end(), is_it)->verdict,
            measured_[kernel]};
  }

  std::map<std::string, int> measured_;
  std::vector<Words> flags_;
  gate::Comparison verdicts_;
};

TEST_F(Rechecks, ASlowdownMustShowWithTheBuildsInEitherOrder) {
  judge({{"placed", {{0.8}, {-0.4}}}, {"slow", {{3}, {3}}}});
  EXPECT_EQ(outcome("placed"), std::pair(Verdict::unchanged, 2));
  EXPECT_EQ(outcome("slow"), std::pair(Verdict::slower, 2));
  EXPECT_EQ(outcome("steady0"), std::pair(Verdict::unchanged, 1));
  EXPECT_EQ(flags_, std::vector<Words>{{"--against-first"}});
}

TEST_F(Rechecks, ACloseCaseIsDecidedByALongMeasurement) {
  const Ratio scattered{0.7, 1};
  judge({{"calms", {scattered, scattered, {0.1}}},
         {"hid", {scattered, scattered, {1.2}}},
         {"stays", {scattered, scattered, scattered}},
         {"unlucky", {{0.8}, {0.8}, {0.1}}},
         {"slight", {{0.8}, {0.8}, {0.8}}},
         {"cleared", {{0.8}, {0}}},
         {"slow", {{3}, {3}}}});
  EXPECT_EQ(outcome("calms"), std::pair(Verdict::unchanged, 3));
  EXPECT_EQ(outcome("hid"), std::pair(Verdict::slower, 3));
  EXPECT_EQ(outcome("stays"), std::pair(Verdict::noisy, 3));
  EXPECT_EQ(outcome("unlucky"), std::pair(Verdict::unchanged, 3));
  EXPECT_EQ(outcome("slight"), std::pair(Verdict::slower, 3));
  EXPECT_EQ(outcome("cleared"), std::pair(Verdict::unchanged, 2));
  EXPECT_EQ(outcome("slow"), std::pair(Verdict::slower, 2));
  EXPECT_EQ(flags_.back(), Words{"--benchmark_repetitions=25"});
}

TEST_F(Rechecks, ANoisyMachineIsNotMeasuredForMinutes) {
  Script script;
  for (int i = 0; i < 21; ++i) script["noisy" + std::to_string(i)] = {{0.7, 1}, {0.7, 1}};
  judge(script);
  EXPECT_EQ(outcome("noisy0"), std::pair(Verdict::noisy, 2));
}

TEST_F(Rechecks, AReportMeasuresNothingAgain) {
  judge({{"slight", {{0.8}}}}, /*report_only=*/true);
  EXPECT_EQ(outcome("slight"), std::pair(Verdict::slower, 1));
}

}  // namespace
}  // namespace gemm::compare
