// The library's own kernels, planned and launched on fakes of the common cards.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <regex>

#include "core/context.hpp"
#include "core/tests/failure.hpp"
#include "core/tests/fake_gpu.hpp"
#include "device/tests/devices.hpp"

namespace gemm {
namespace {

using testing::FakeGpu;

alignas(Problem::max_alignment) char unread;
const float unread_scale = 1;
const int32_t unread_offset = 0;
const uint8_t unread_zero_point = 0;
const Operands operands{
    &unread,       &unread,       &unread,        1,       0,       &unread, &unread,
    &unread_scale, &unread_scale, &unread_offset, nullptr, &unread, &unread, &unread_zero_point};

/// Thin, deep, unaligned and large ones, and some at random.
std::vector<Problem> problems(Types types) {
  std::vector<Problem> all = {
      dense_problem(types, 1, 4096, 4096), dense_problem(types, 64, 64, 65536, false, true),
      dense_problem(types, 1025, 1023, 2047), dense_problem(types, 8192, 8192, 8192)};
  std::mt19937 random(static_cast<unsigned>(types));
  const auto size = [&] {
    const int64_t most = int64_t{2} << random() % 13;
    return 1 + static_cast<int64_t>(random()) % most;
  };
  for (int i = 0; i < 4; ++i) {
    const int64_t m = size(), n = size(), k = size();
    all.push_back(dense_problem(types, m, n, k, i % 2 == 0, i / 2 == 0, 1 + i % 3));
  }
  return all;
}

bool any(const FakeGpu& gpu, bool FakeGpu::Launch::* trait) {
  return std::any_of(gpu.launches.begin(), gpu.launches.end(),
                     [&](const FakeGpu::Launch& launch) { return launch.*trait; });
}

/// Runs `auto`'s choice, and its other candidates.
void run_auto(Context& context, const Problem& problem) {
  if (!is_valid(problem)) return;  // as transposes that a format with blocks cannot have
  SCOPED_TRACE(to_string(problem));
  context.run("auto", problem, operands, nullptr);
  std::set<std::string> kinds;
  bool has_lean = false;
  for (const Candidate& candidate : context.candidates("auto", problem)) {
    EXPECT_TRUE(std::isfinite(candidate.cost_us) && candidate.cost_us > 0) << candidate.config;
    has_lean |= candidate.workspace_bytes == 0;
    std::string kind = candidate.config;
    kind.erase(std::remove_if(kind.begin(), kind.end(), ::isdigit), kind.end());
    // Hopper has a thousand configurations of one kernel, and tests of its own for them.
    if (kind.rfind("wgmma", 0) != 0) kind = candidate.config;
    if (!kinds.insert(kind).second) continue;
    char* const workspace = candidate.workspace_bytes > 0 ? &unread : nullptr;
    candidate.prepare().run(operands, {nullptr, workspace});
  }
  EXPECT_TRUE(has_lean);
}

struct Build {
  Device device;
  int code;
};

/// Each card with code of its own, and with the sm_80 code that the default build gives it.
std::vector<Build> builds() {
  std::vector<Build> all;
  for (const Device& device : testing::common_cards()) {
    all.push_back({device, device.capability});
    if (device.capability >= 90) all.push_back({device, 80});
  }
  return all;
}

std::string name_of(const ::testing::TestParamInfo<Build>& test) {
  std::string name = test.param.device.name + "_code" + std::to_string(test.param.code);
  std::replace_if(name.begin(), name.end(), [](char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

void PrintTo(const Build& build, std::ostream* out) { *out << build.code; }

class Cards : public ::testing::TestWithParam<Build> {
 protected:
  FakeGpu gpu{GetParam().device, GetParam().code};
  Context context{Registry::of_pack(), current_device()};
};

TEST_P(Cards, AutoTakesEveryShapeAndOffersOnlyWhatTheCodeCanRun) {
  for (const Types types : all_types) {
    for (const Problem& problem : problems(types)) run_auto(context, problem);
  }
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
  if (gpu.code >= 90) {
    EXPECT_TRUE(any(gpu, &FakeGpu::Launch::clustered));
    EXPECT_TRUE(any(gpu, &FakeGpu::Launch::dependent));
  }
}

TEST_P(Cards, AutoTakesEveryEpilogueWithAndWithoutWorkspace) {
  for (const Types types : all_types) {
    for (const EpilogueFacts& facts : all_epilogues) {
      Problem problem = dense_problem(types, 130, 258, 72, false, true);
      if (facts.has_bias) problem = as_column_major(problem);
      run_auto(context, with_epilogue(problem, facts.epilogue));
    }
  }
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

TEST_P(Cards, AutoTakesScalesAndGroupsInEveryLayoutAndWithoutWorkspace) {
  for (const Problem& dense : {dense_problem(Types::f32, 300, 272, 400, false, true),
                               dense_problem(Types::f32, 130, 258, 77, true)}) {
    for (Problem problem : {dense, as_column_major(dense)}) {
      for (const Types types : all_types) {
        problem.types = types;
        run_auto(context, with_features(problem, {Epilogue::swiglu, Scales::none, false, 5}));
      }
      problem.types = Types::e4m3;
      for (const Scales scales : all_scales) {
        run_auto(context,
                 with_features(problem, {Epilogue::bias, scales, scales != Scales::block}));
        run_auto(context, with_features(problem, {Epilogue::none, scales, false, 5}));
      }
    }
  }
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

TEST_P(Cards, AutoTakesEveryOutputAndEveryFormatOfWeights) {
  for (const Types types : all_types) {
    const Problem problem = dense_problem(types, 130, 264, 144, false, true);
    Features features;
    for (const OutputType out : all_outputs) {
      features.out = out;
      run_auto(context, with_features(problem, features));
    }
    features.out = OutputType::own;
    for (const Weights weights : all_weights) {
      features.weights = weights;
      run_auto(context, with_features(problem, features));
    }
  }
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

TEST_P(Cards, AutoMultipliesQuantizedWeightsOnTensorCores) {
  const int capability = GetParam().device.capability;
  for (const Weights weights : all_weights) {
    if (weights == Weights::none || capability < 80) continue;
    for (const int64_t m : {1, 64, 2048}) {
      Features features;
      features.weights = weights;
      Problem problem =
          with_features(dense_problem(Types::f16, m, 4096, 4096, false, true), features);
      problem.packed = true;
      const std::string config = context.candidates("auto", problem).at(0).config;
      EXPECT_EQ(config.substr(0, config.find(':')),
                capability == 90 ? "wgmma_weights" : "mma_weights")
          << to_string(problem);
    }
  }
}

TEST(Library, HopperRunsOtherOutputsOnItsMainKernel) {
  FakeGpu gpu(testing::hopper_device(), 90);
  Context context(Registry::of_pack(), current_device());
  for (const auto& [types, scales] : {std::pair(Types::bf16, Scales::none),
                                      {Types::f16, Scales::none},
                                      {Types::e4m3, Scales::none},
                                      {Types::e4m3, Scales::row},
                                      {Types::e4m3, Scales::block}}) {
    for (const OutputType out : all_outputs) {
      gpu.launches.clear();
      const Problem problem = dense_problem(types, 4096, 4096, 4096, false, true);
      context.run("auto", with_features(problem, {Epilogue::none, scales, false, 0, 1, out}),
                  operands, nullptr);
      EXPECT_NE(gpu.launches.at(0).kernel.find("wgmma_persistent"), std::string::npos);
    }
  }
}

TEST(Library, HopperRunsGroupsInOneLaunchOfItsMainKernel) {
  FakeGpu gpu(testing::hopper_device(), 90);
  Context context(Registry::of_pack(), current_device());
  for (const int64_t m : {1, 1000, 32768}) {
    for (const Epilogue epilogue : {Epilogue::none, Epilogue::swiglu}) {
      for (const auto& [types, scales] : {std::pair(Types::bf16, Scales::none),
                                          {Types::f16, Scales::none},
                                          {Types::e4m3, Scales::none},
                                          {Types::e4m3, Scales::tensor},
                                          {Types::e4m3, Scales::row},
                                          {Types::e4m3, Scales::block}}) {
        gpu.launches.clear();
        context.run("auto",
                    with_features(dense_problem(types, m, 1536, 2048, false, true),
                                  {epilogue, scales, false, 128}),
                    operands, nullptr);
        ASSERT_EQ(gpu.launches.size(), 1U);
        EXPECT_NE(gpu.launches[0].kernel.find("wgmma_persistent"), std::string::npos);
      }
    }
  }
}

TEST_P(Cards, TheQuickChoiceIsNearlyTheCheapestOfAll) {
  std::mt19937 random(5);
  const auto size = [&](int64_t step) {
    const int64_t most = int64_t{2} << random() % 12;
    return step * (1 + static_cast<int64_t>(random()) % most);
  };
  Planner planner{gpu.device, {}};
  for (size_t i = 0; i < 120; ++i) {
    const int64_t step = i % 3 == 0 ? 1 : 8, m = size(step), n = 2 * size(step), k = size(step);
    const Types types = all_types[random() % std::size(all_types)];
    const Epilogue epilogue = i % 5 == 0 ? Epilogue::swiglu : Epilogue::none;
    const Problem problem = with_epilogue(
        dense_problem(types, m, n, k, i % 2 == 0, i % 4 < 2, i % 7 == 0 ? 3 : 1), epilogue);
    if (!is_valid(problem)) continue;
    planner.workspace_limit = size_t{1} << (16 + random() % 16);
    SCOPED_TRACE(to_string(problem) + " within " + std::to_string(planner.workspace_limit));
    const Kernel& kernel = Registry::of_pack().find("auto", types);
    const std::vector<Candidate> all = planner.candidates(kernel, problem);
    const Candidate quick = planner.quick_choice(kernel, problem).value().candidate;
    const auto same = std::find_if(all.begin(), all.end(),
                                   [&](const Candidate& c) { return c.config == quick.config; });
    ASSERT_NE(same, all.end()) << quick.config;
    EXPECT_EQ(std::pair(same->cost_us, same->workspace_bytes),
              std::pair(quick.cost_us, quick.workspace_bytes));
    EXPECT_LT(quick.cost_us, 1.15 * all.front().cost_us);
  }
}

TEST_P(Cards, TheDefaultChoiceSuitsTheShape) {
  const auto choice = [&](int64_t m, int64_t n, int64_t k, Types types = Types::bf16) {
    const Problem problem = dense_problem(types, m, n, k, false, true);
    const Candidate chosen = Planner{gpu.device, {}}
                                 .quick_choice(Registry::of_pack().find("auto", types), problem)
                                 .value()
                                 .candidate;
    EXPECT_GT(chosen.cost_us, 0.5 * problem.bytes() / gpu.device.memory_gbps / 1e3)
        << to_string(problem);
    return chosen.config;
  };
  const auto has = [](const std::string& config, const char* pattern) {
    return ::testing::AssertionResult(std::regex_search(config, std::regex(pattern))) << config;
  };
  for (const int64_t size : {4096, 8192, 65536})
    EXPECT_TRUE(has(choice(size, size, size), ":(128|192)x(128|192|2..)"));
  EXPECT_TRUE(has(choice(8192, 8192, 8192, Types::f32), ":(64|128)x(128|256)"));
  EXPECT_TRUE(has(choice(64, 64, 131072), "_split|_stream|_cluster"));
  EXPECT_TRUE(has(choice(64, 64, 64), "mma_small|:64x"));
  // Storing is all that these do, and `general` does it at a sixth of the others' rate.
  for (const int64_t k : {1, 2, 8, 15}) EXPECT_FALSE(has(choice(12800, 23104, k), "general"));
}

TEST_P(Cards, EveryKernelFitsOrDeclines) {
  for (const Kernel& kernel : Registry::of_pack().kernels()) {
    if (kernel.info.reference || kernel.info.dispatchable || kernel.info.name == "auto") continue;
    const Problem problem = dense_problem(kernel.info.types, 1024, 1024, 1024);
    for (const Candidate& candidate : offer_of(kernel, problem, gpu.device).candidates) {
      candidate.prepare().run(operands, {});
    }
  }
  EXPECT_FALSE(gpu.launches.empty());
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

INSTANTIATE_TEST_SUITE_P(, Cards, ::testing::ValuesIn(builds()), name_of);

TEST(Library, ItsTablesApplyOnlyWithTheirNumberOfSms) {
  const auto source_on = [](const Device& device) -> std::string {
    const FakeGpu gpu(device, 90);
    const Planner planner{gpu.device, builtin_tuning_tables()};
    const Kernel& kernel = Registry::of_pack().find("mma_sync", Types::bf16);
    return planner.choices(kernel, dense_problem(Types::bf16, 1024, 1024, 1024), "").front().source;
  };
  EXPECT_EQ(source_on(testing::hopper_device()), "architecture_table");
  EXPECT_EQ(source_on(testing::h100_pcie()), "cost_model");
}

TEST(Library, AnEpilogueFollowsTheTunedChoiceOfItsProduct) {
  const FakeGpu gpu(testing::hopper_device(), 90);
  const Planner planner{gpu.device, builtin_tuning_tables()};
  const Kernel& kernel = Registry::of_pack().find("auto", Types::bf16);
  const Problem plain = dense_problem(Types::bf16, 4096, 4096, 4096, false, true);
  const Choice tuned = planner.choices(kernel, plain, "").front();
  EXPECT_FALSE(planner.quick_choice(kernel, plain));
  for (const Epilogue epilogue : {Epilogue::bias_gelu, Epilogue::swiglu}) {
    EXPECT_FALSE(planner.quick_choice(kernel, with_epilogue(plain, epilogue)));
    const Choice fused = planner.choices(kernel, with_epilogue(plain, epilogue), "").front();
    EXPECT_STREQ(fused.source, "architecture_table");
    EXPECT_EQ(fused.candidate.config, tuned.candidate.config);
  }
}

TEST(Library, HopperFusesEveryEpilogueButErfOfAligned16BitOutputs) {
  FakeGpu gpu(testing::hopper_device(), 90);
  Context context(Registry::of_pack(), current_device());
  const auto launches_of = [&](const Problem& problem) {
    gpu.launches.clear();
    context.run("auto", problem, operands, nullptr);
    return gpu.launches.size();
  };
  for (const EpilogueFacts& facts : all_epilogues) {
    if (facts.epilogue == Epilogue::none) continue;
    SCOPED_TRACE(facts.name);
    const bool fused = facts.epilogue != Epilogue::bias_gelu_erf;
    for (const Types types : {Types::bf16, Types::f16, Types::f16_acc16, Types::e4m3}) {
      const Problem by_rows = dense_problem(types, 4096, 4096, 1024, false, true);
      for (const Problem& problem : {by_rows, as_column_major(by_rows)}) {
        ASSERT_EQ(launches_of(with_epilogue(problem, facts.epilogue)), fused ? 1U : 2U);
        EXPECT_EQ(gpu.launches.back().kernel.find("finish") == std::string::npos, fused);
      }
    }
    if (facts.epilogue == Epilogue::out_of_place) continue;
    launches_of(with_epilogue(dense_problem(Types::bf16, 4096, 4090, 1024), facts.epilogue));
    EXPECT_NE(gpu.launches.back().kernel.find("finish"), std::string::npos);
  }
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

TEST(Library, APingpongPlanLeavesOnlyTheReadingOfCToAnotherKernel) {
  FakeGpu gpu(testing::hopper_device(), 90);
  Context context(Registry::of_pack(), current_device());
  const auto runs_pingpong = [&](Epilogue epilogue, float beta) {
    const Problem problem = with_epilogue(dense_problem(Types::f16, 8192, 3072, 768), epilogue);
    Operands with_beta = operands;
    with_beta.beta = beta;
    for (const Candidate& candidate : context.candidates("wgmma_persistent", problem)) {
      if (candidate.config == "128x192_pingpong") candidate.prepare().run(with_beta, {});
    }
    // The mangled name has the number of its Stores.
    return std::exchange(gpu.launches, {}).at(0).kernel.find("StoresE3") != std::string::npos;
  };
  EXPECT_TRUE(runs_pingpong(Epilogue::none, 0));
  EXPECT_TRUE(runs_pingpong(Epilogue::none, 1));
  EXPECT_FALSE(runs_pingpong(Epilogue::none, 2));
  EXPECT_TRUE(runs_pingpong(Epilogue::bias_gelu, 0));
  EXPECT_FALSE(runs_pingpong(Epilogue::bias_gelu, 1));
  EXPECT_EQ(gpu.faults, std::vector<std::string>{});
}

TEST(Library, FusedSwigluNeedsNoWorkspace) {
  const FakeGpu gpu(testing::hopper_device(), 90);
  Planner planner{gpu.device, {}};
  planner.workspace_limit = 0;
  const Problem problem =
      with_epilogue(dense_problem(Types::bf16, 4096, 4096, 4096), Epilogue::swiglu);
  const Kernel& kernel = Registry::of_pack().find("auto", Types::bf16);
  EXPECT_EQ(planner.choices(kernel, problem, "").front().candidate.config.rfind("wgmma", 0), 0U);
}

TEST(Library, SplitFp32ScansLargeProductsAndCopiesOnlyTheThinOperandOfOthers) {
  const FakeGpu gpu(testing::hopper_device(), 90);
  const Planner planner{gpu.device, {}};
  const auto run = [&](int64_t m, int64_t n, int64_t k) {
    const Problem problem = dense_problem(Types::f32_split, m, n, k);
    return planner.choices(Registry::of_pack().find("auto", problem.types), problem, "")
        .front()
        .candidate;
  };
  run(3000, 3000, 3000).prepare().run(operands, {nullptr, &unread});
  EXPECT_NE(gpu.launches.at(0).kernel.find("tally_segments"), std::string::npos);
  EXPECT_LT(run(120, 9000, 9000).workspace_bytes, size_t{9000} * 9000);
  EXPECT_LT(run(9000, 120, 9000).workspace_bytes, size_t{9000} * 9000);
}

TEST(Library, HalfSumsTakeTheChoiceOfF16AndKeepTheirOwnKernel) {
  const FakeGpu gpu(testing::hopper_device(), 90);
  const Planner planner{gpu.device, builtin_tuning_tables()};
  const auto configs = [&](Types types, int64_t size) {
    std::vector<std::string> names;
    for (const Choice& choice : planner.choices(Registry::of_pack().find("auto", types),
                                                dense_problem(types, size, size, size), "")) {
      names.push_back(choice.candidate.config);
    }
    return names;
  };
  for (const int64_t size : {1024, 3000, 4096}) {
    const std::vector<std::string> names = configs(Types::f16_acc16, size);
    EXPECT_EQ(names.front(), configs(Types::f16, size).front());
    EXPECT_EQ(std::count(names.begin(), names.end(), "mma_pipelined:128x128x64"), 1);
  }
}

TEST(Library, AutoPassesOverAKernelThatDoesNotLoad) {
  const Problem problem = dense_problem(Types::bf16, 1, 4096, 4096);
  FakeGpu gpu(testing::b200(), 80);
  gpu.unloadable = "mma_small";
  Context context(Registry::of_pack(), current_device());
  ASSERT_EQ(context.candidates("auto", problem).front().config.rfind("mma_small:", 0), 0U);
  context.run("auto", problem, operands, nullptr);
  EXPECT_NE(gpu.launches.at(0).kernel.find("mma_pipelined"), std::string::npos);
}

TEST(Library, WhatWasFirstUsedOnAFullGpuWorksOnceMemoryIsBack) {
  FakeGpu gpu(testing::hopper_device(), 90);
  const size_t plenty = std::exchange(gpu.free_bytes, 0);
  Context context(Registry::of_pack(), current_device());
  const auto status_of = [&](const Problem& problem) {
    return testing::failure_of([&] { context.run("auto", problem, operands, nullptr); }).status();
  };
  const std::vector<Problem> all = problems(Types::bf16);
  for (const Problem& problem : all) EXPECT_EQ(status_of(problem), GEMM_OUT_OF_MEMORY);
  gpu.free_bytes = plenty;
  for (const Problem& problem : all) EXPECT_EQ(status_of(problem), GEMM_SUCCESS);
  EXPECT_TRUE(gpu.failed_loads.empty());

  // What is loaded needs no room, even for a new shape.
  gpu.free_bytes = 0;
  EXPECT_EQ(status_of(dense_problem(Types::bf16, 2, 4096, 4096)), GEMM_SUCCESS);
}

}  // namespace
}  // namespace gemm
