// gemm_fit on logs of a simulated GPU, which obeys the models with other constants.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "core/tests/fake_gpu.hpp"
#include "device/fitted.hpp"
#include "device/tests/devices.hpp"
#include "fit/least_squares.hpp"
#include "fit/model.hpp"
#include "tests/program.hpp"
#include "tune/gpu_facts.hpp"

namespace gemm::fit {
namespace {

using tests::contains;
using tests::ends;

TEST(LeastSquares, FollowsABentValley) {
  const auto valley = [](const Vector& p) { return Vector{10 * (p[1] - p[0] * p[0]), 1 - p[0]}; };
  const Vector found = minimize(valley, {-1.2, 1, 7}, 100);
  EXPECT_NEAR(found[0], 1, 1e-4);
  EXPECT_NEAR(found[1], 1, 1e-4);
  EXPECT_EQ(found[2], 7);
}

TEST(GpuFacts, SurviveAsText) {
  const std::string text = tune::facts_text(testing::hopper_device());
  EXPECT_EQ(text, "90 132 232448 233472 52428800 1.98 3350 132 66 39 30 22 17 15 15");
  EXPECT_EQ(tune::facts_text(tune::device_from("", text)), text);
  EXPECT_FALSE(tune::device_from("", tune::facts_text({})).present());
  for (const std::string& bad : {text + " 1", text.substr(3), "90 0" + text.substr(6)}) {
    EXPECT_THROW(tune::device_from("", bad), std::invalid_argument) << bad;
  }
}

class GemmFit : public tests::ProgramTest {
 protected:
  void TearDown() override {
    for (const auto& [name, value] : built_in) fitted_constants().at(name) = value;
    ProgramTest::TearDown();
  }

  static Problem problem_for(int number) {
    std::mt19937 random(number);
    const auto size = [&] { return 8 * std::lround(std::pow(256, std::ldexp(random(), -32))); };
    const int64_t m = size(), n = size(), k = 16 * size();
    return dense_problem(Types::bf16, m, n, k, number % 2 == 0, number % 4 < 2);
  }

  /// As gemm_tune would write it, had each launch taken `slowness` times its estimate by `truth`.
  std::string write_log(const std::map<std::string, double>& truth,
                        double (*slowness)(const Problem&, const std::string&) = nullptr) {
    const std::string path = std::string(getenv("FOLDER")) + "/log.csv";
    std::ofstream log(path);
    log << "problem,kernel,config,measured_us,log_version,cache,gpu,gpu_facts\n";
    for (const auto& [name, factor] : truth) fitted_constants().at(name) *= factor;
    for (int number = 0; number < 24; ++number) {
      const Problem problem = problem_for(number);
      for (const Candidate& c : offer_of(kernel, problem, gpu.device).candidates) {
        const double us = c.cost_us * (slowness != nullptr ? slowness(problem, c.config) : 1);
        log << fmt::format("{},auto,{},{},1,cold,Simulated,{}\n", tuning_key(problem), c.config, us,
                           facts);
      }
    }
    for (const auto& [name, value] : built_in) fitted_constants().at(name) = value;
    return path;
  }

  const testing::FakeGpu gpu{testing::hopper_device(), 90};
  const Kernel& kernel = Registry::of_pack().find("auto", Types::bf16);
  const std::map<std::string, double> built_in = fitted_constants();
  const std::string facts = tune::facts_text(testing::hopper_device());
};

TEST_F(GemmFit, RegretIsWhatTheChoiceLosesToTheFastest) {
  const auto ranked = Planner{gpu.device, {}}.candidates(kernel, problem_for(1));
  const auto search = [&](size_t first, double first_us, double last_us) {
    return Search{gpu.device,
                  problem_for(1),
                  "auto",
                  {{ranked[first].config, first_us}, {ranked.back().config, last_us}, {"gone", 1}}};
  };
  const std::vector<Search> searches = {search(0, 13, 10), search(ranked.size() / 2, 10, 20)};
  const Score found = score(samples_of(searches));
  EXPECT_NEAR(found.worst_regret, 0.3, 1e-9);
  EXPECT_NEAR(found.mean_regret, 0.15, 1e-9);
  EXPECT_EQ(found.untimed, 1U);
}

TEST_F(GemmFit, ChoosesWellOnShapesThatItHasNotSeen) {
  const auto searches = read_logs({write_log(
      {{"persistent.split", 8}, {"persistent.cluster_split_per_output", 6}, {"mma.fixed_us", 2}})});
  std::vector<Sample> fitted, held_out;
  for (const Sample& sample : samples_of(searches)) {
    (is_held_out(sample.search->problem) ? held_out : fitted).push_back(sample);
  }
  EXPECT_GT(score(held_out).mean_regret, 0.03);
  fit_constants(fitted, 5);
  EXPECT_LT(score(held_out).mean_regret, 0.003);
  EXPECT_LT(score(held_out).error, 0.02);
  EXPECT_EQ(fitted_constants().at("persistent.fp8_factor"), built_in.at("persistent.fp8_factor"));
}

TEST_F(GemmFit, WritesEveryConstantAndNamesTheGpu) {
  write_log({{"mma.fixed_us", 3}});
  ASSERT_TRUE(ends(run("gemm_fit log.csv --steps=1 --out=new.inc"), 0, "Held out, after"));
  EXPECT_TRUE(contains(read("new.inc"), "\"Simulated\""));
  for (const auto& [name, value] : built_in)
    EXPECT_TRUE(contains(read("new.inc"), "\n{\"" + name + "\", "));
  EXPECT_FALSE(
      contains(read("new.inc"), fmt::format("fixed_us\", {}}}", built_in.at("mma.fixed_us"))));
}

TEST_F(GemmFit, ChangesOnlyTheConstantsThatItIsGiven) {
  write_log({{"mma.fixed_us", 3}, {"persistent.start", 2}});
  ASSERT_TRUE(
      ends(run("gemm_fit --only=mma.fixed_us log.csv --steps=1 --out=new.inc"), 0, "after"));
  for (const auto& [name, value] : built_in) {
    EXPECT_EQ(contains(read("new.inc"), fmt::format("{}\", {}}}", name, value)),
              name != "mma.fixed_us")
        << name;
  }
  EXPECT_TRUE(ends(run("gemm_fit log.csv --only=mma.fixed"), 2, "mma.fixed not in"));
}

TEST_F(GemmFit, WritesNothingThatChoosesWorseOnTheShapesHeldOut) {
  write_log({}, [](const Problem& problem, const std::string& config) {
    return !is_held_out(problem) && config.rfind("wgmma", 0) == 0 ? 3.0 : 1.0;
  });
  EXPECT_TRUE(ends(run("gemm_fit log.csv --steps=1 --out=new.inc"), 1, "nothing is written"));
  EXPECT_EQ(read("new.inc"), "");
}

TEST_F(GemmFit, ReadsALogHoweverItWasSaved) {
  write_log({{"mma.fixed_us", 2}});
  const tests::Output clean = run("gemm_fit --steps=0 log.csv");
  ASSERT_TRUE(ends(clean, 0, "Left out: 0 of"));
  for (const std::string& saved :
       {std::string("cat log.csv log.csv >x"),
        std::string("sed -e '1s/gpu/GPU/g; $a,,,,,,,' log.csv | tr , ';' >x"),
        std::string(R"(sed 's/$/\r/' log.csv | iconv -t UTF-16 >x)")}) {
    EXPECT_EQ(run(saved + "; gemm_fit --steps=0 x").text, clean.text) << saved;
  }
  EXPECT_TRUE(ends(run("sed '2,4s/auto,/auto,gone/' log.csv >x; gemm_fit --steps=0 x"), 0,
                   "Left out: 3 of"));
  EXPECT_TRUE(
      ends(run("cut -d, -f1-7 log.csv >x; gemm_fit x"), 2, "x:2: there is no column gpu_facts"));
}

TEST_F(GemmFit, NamesWhatIsWrongWithALog) {
  write_log({});
  for (const auto& [edit, cause] : std::map<std::string, std::string>{
           {"3s/cold/warm/", "x:3: it was timed with --cache=warm"},
           {"3s/,1,cold/,2,cold/", "x:3: log_version is \"2\""},
           {"3s/,[0-9.]*,1,cold/,0,1,cold/", "x:3: measured_us is not above 0"},
           {"3s/,auto//", "x:3: it has 7 cells for 8 columns"},
           {"3s/^bf16/bf17/", "x:3: problem is"},
           {"3s/ 15$//", "x:3: gpu_facts is not"},
           {"1s/config/other/", "there is no column config"},
           {"s/,auto,/,mine,/", "0 searches to fit"},
           {"d", "x is empty"}}) {
    EXPECT_TRUE(ends(run("sed '" + edit + "' log.csv >x; gemm_fit x"), 2, cause));
  }
  EXPECT_TRUE(ends(run("gemm_fit log.csv --out=./log.csv"), 2, "one of the logs"));
  EXPECT_TRUE(ends(run(R"(echo '{"gemm_baseline_version": 1}' >x; gemm_fit log.csv --out=x)"), 2,
                   "which is a baseline"));
}

TEST_F(GemmFit, ReadsWhatGemmTuneWrites) {
  ASSERT_TRUE(ends(
      run("gemm_tune --kernels=cpu_reference --shapes=8,8/beta:2/lda:9 --out=t.tsv --log=log.csv"),
      0, "Tuned 2"));
  EXPECT_TRUE(ends(run("gemm_fit log.csv"), 2, "Left out: 2 of 2"));
}

TEST_F(GemmFit, DrawnShapesMakeASuiteThatFollowsItsSeed) {
  const auto cases = [](const char* seed) {
    return run(std::string("'" GEMM_DRAW_SHAPES "'") + seed +
               " 48 >x; gemm_bench --suite=x --benchmark_list_tests")
        .text;
  };
  const std::string first = cases(" 1");
  EXPECT_EQ(std::count(first.begin(), first.end(), '\n'), 48);
  EXPECT_TRUE(contains(first, "tf32/auto/tt/"));
  EXPECT_TRUE(contains(first, "/beta:1"));
  EXPECT_EQ(cases(" 1"), first);
  EXPECT_NE(cases(" 2"), first);
  const std::string layers = cases(" --layers 1");
  EXPECT_EQ(std::count(layers.begin(), layers.end(), '\n'), 48);
  EXPECT_TRUE(contains(layers, "/epilogue:swiglu") && contains(layers, "/scales:block"));
}

}  // namespace
}  // namespace gemm::fit
