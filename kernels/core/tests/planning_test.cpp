// The registry, the choice of a configuration, `auto`, and what core settles before a kernel runs.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/context.hpp"
#include "core/dispatch.hpp"
#include "core/tests/failure.hpp"
#include "device/tests/devices.hpp"

namespace gemm {
namespace {

using testing::ada_device;
using testing::failure_of;
using testing::hopper_device;

const Problem cube = dense_problem(Types::f32, 8, 8, 8);

Kernel offering(const std::string& name, const std::vector<Candidate>& candidates,
                Types types = Types::f32) {
  KernelInfo info{name, types};
  info.dispatchable = true;
  return {info, [=](const Problem&, const Device&) { return Offer{candidates, "declined"}; }};
}

Kernel three_configs() {
  return offering("k", {{"slow", 3, 0, {}}, {"fast", 1, 100, {}}, {"medium", 2, 0, {}}});
}

std::shared_ptr<const TuningTable> table(const std::string& gpu, int capability,
                                         const std::string& config, int sm_count = 0) {
  return std::make_shared<TuningTable>(
      TuningTable{gpu, capability, {{{to_string(cube), "k"}, {config, 1}}}, sm_count});
}

std::string choice(const Planner& planner, const Kernel& kernel, const Problem& problem = cube) {
  const Choice chosen = planner.choices(kernel, problem, "").front();
  return chosen.candidate.config + " by " + chosen.source;
}

TEST(Registry, SortsByNameAndTellsUnknownNamesFromMissingTypes) {
  Registry registry;
  registry.add(offering("b", {}));
  registry.add(offering("a", {}, Types::bf16));
  EXPECT_EQ(registry.kernels().front().info.name, "a");
  EXPECT_EQ(failure_of([&] { registry.find("c", Types::f32); }).status(), GEMM_BAD_KERNEL);
  EXPECT_STREQ(failure_of([&] { registry.find("a", Types::f32); }).what(), "a takes bf16, not f32");
}

TEST(Registry, RefusesDuplicateAndUnusableNames) {
  for (const char* second : {"a", "a/b", ""}) {
    Registry registry;
    registry.add(offering("a", {}));
    registry.add(offering(second, {}));
    EXPECT_EQ(failure_of([&] { registry.kernels(); }).status(), GEMM_BAD_KERNEL) << second;
  }
}

TEST(Planner, FallsBackFromThisGpuToItsArchitectureToTheCostModel) {
  Planner planner{hopper_device(), {table("Ada", 89, "slow")}};
  EXPECT_EQ(choice(planner, three_configs()), "fast by cost_model");
  planner.tables.push_back(table("Other Hopper", 90, "medium"));
  EXPECT_EQ(choice(planner, three_configs()), "medium by architecture_table");
  planner.tables.insert(planner.tables.begin(), table("Hopper", 90, "slow"));
  EXPECT_EQ(choice(planner, three_configs()), "slow by gpu_table");
  planner.tables.push_back(table("Hopper", 90, "medium"));
  EXPECT_EQ(choice(planner, three_configs()), "medium by gpu_table");
}

TEST(Planner, AProductThatAddsCHasItsOwnEntryOrElseThePlainOne) {
  Problem adding = cube;
  adding.adds_c = true;
  Planner planner{hopper_device(), {table("Hopper", 90, "slow")}};
  EXPECT_EQ(choice(planner, three_configs(), adding), "slow by gpu_table");
  const TuningTable own{"Hopper", 90, {{{"f32/nn/8x8x8/beta:1", "k"}, {"medium", 1}}}};
  planner.tables.insert(planner.tables.begin(), std::make_shared<TuningTable>(own));
  EXPECT_EQ(choice(planner, three_configs(), adding), "medium by gpu_table");
  EXPECT_EQ(choice(planner, three_configs()), "slow by gpu_table");
}

TEST(Planner, GroupsOfWholeTilesTakeTheEntryOfAnyGroups) {
  Kernel kernel = three_configs();
  kernel.info.declared.groups = Takes::only;
  const TuningTable own{"Hopper", 90, {{{"f32/nn/8x8x8/groups:2", "k"}, {"slow", 1}}}};
  const Planner planner{hopper_device(), {std::make_shared<TuningTable>(own)}};
  EXPECT_EQ(choice(planner, kernel, with_features(cube, {{}, {}, false, 2, 4})),
            "slow by gpu_table");
}

TEST(Planner, AGroupMultipleBelowOneIsNoLimit) {
  Kernel kernel = three_configs();
  kernel.info.declared.groups = Takes::only;
  for (const int multiple : {0, -4}) {
    kernel.info.declared.group_multiple = multiple;
    EXPECT_EQ(offer_of(kernel, with_groups(cube, 2), hopper_device()).candidates.size(), 3U);
  }
}

TEST(Planner, RanksTheTunedOnesAheadOfTheRest) {
  const Planner planner{
      hopper_device(),
      {table("Hopper", 90, "slow"), table("Other", 90, "medium"), table("Another", 90, "slow")}};
  std::string order;
  for (const Choice& c : planner.choices(three_configs(), cube, "")) {
    order += c.candidate.config + " by " + c.source + "; ";
  }
  EXPECT_EQ(order, "slow by gpu_table; medium by architecture_table; fast by cost_model; ");
}

TEST(Planner, PassesOverATableForAnotherNumberOfSms) {
  Planner planner{hopper_device(), {table("Hopper", 90, "slow", 114)}};
  EXPECT_EQ(choice(planner, three_configs()), "fast by cost_model");
  planner.tables = {table("Hopper", 90, "slow", 132)};
  EXPECT_EQ(choice(planner, three_configs()), "slow by gpu_table");
}

TEST(Planner, PassesOverAnEntryWhoseConfigurationIsGone) {
  const Planner planner{hopper_device(), {table("Hopper", 90, "retired")}};
  EXPECT_EQ(choice(planner, three_configs()), "fast by cost_model");
  EXPECT_EQ(failure_of([&] { planner.choices(three_configs(), cube, "retired"); }).status(),
            GEMM_BAD_CONFIG);
}

TEST(Planner, KeepsToTheWorkspaceLimitEvenAgainstATable) {
  const Planner planner{hopper_device(), {table("Hopper", 90, "fast")}, 99};
  EXPECT_EQ(choice(planner, three_configs()), "medium by cost_model");
}

TEST(Planner, SaysWhyAKernelCannotRun) {
  Kernel kernel = three_configs();
  kernel.info.architectures = Architectures::hopper();
  const auto reason = [&](const Device& device, const Problem& problem) {
    return failure_of([&] { Planner{device, {}}.candidates(kernel, problem); });
  };
  EXPECT_STREQ(reason(ada_device(), cube).what(), "needs compute capability 9.0, and Ada has 8.9");
  EXPECT_EQ(reason(Device{}, cube).status(), GEMM_NO_DEVICE);
  EXPECT_STREQ(reason(hopper_device(), dense_problem(Types::f32, 8, 8, 8, false, false, 2)).what(),
               "takes no batches");
}

TEST(Auto, NeverChoosesAReferenceOrLessAccurateArithmetic) {
  Registry registry;
  registry.add(offering("exact", {{"a", 5, 0, {}}}));
  registry.add(offering("split", {{"b", 1, 0, {}}}, Types::f32_split));
  registry.add(offering("rounded", {{"c", 9, 0, {}}}, Types::tf32));
  Kernel peer = offering("peer", {{"d", 0, 0, {}}});
  peer.info.reference = true;
  registry.add(peer);
  const auto chosen = [&](Types types) {
    return choice({hopper_device(), {}}, make_auto_kernel(registry, types),
                  dense_problem(types, 8, 8, 8));
  };
  EXPECT_EQ(chosen(Types::f32), "exact:a by cost_model");
  EXPECT_EQ(chosen(Types::f32_split), "split:b by cost_model");
  EXPECT_EQ(chosen(Types::tf32), "exact:a by cost_model");
  EXPECT_EQ(failure_of([&] { chosen(Types::f16); }).status(), GEMM_UNSUPPORTED);
}

/// A context whose only kernel runs on the host and records what reaches it.
class Recorded : public ::testing::Test {
 protected:
  Recorded() {
    registry.add(
        {{"spy", Types::f32, Architectures::host()}, [this](const Problem& problem, const Device&) {
           planned.push_back(tuning_key(problem));
           Plan plan{[this](const Operands& o, const Queue&) { first_operands.push_back(o.a); },
                     {}};
           return Offer{{{"default", 0, 0, [=] { return plan; }}}, {}};
         }});
  }

  void run(Problem problem, const Operands& operands) {
    problem.align_a = problem.align_b = problem.align_c = sizeof(float);
    context.run("spy", problem, operands, nullptr);
  }

  Registry registry;
  Context context{registry, Device{}};
  std::vector<std::string> planned;
  std::vector<const void*> first_operands;
  float a[4] = {}, b[4] = {}, c[4] = {1, 2, 3, 4};
};

TEST_F(Recorded, AKernelSeesRowMajorProblemsAndIsPlannedOnce) {
  const Problem column{Types::f32, true, false, false, 2, 1, 2, 2, 2, 2};
  run(column, {a, b, c});
  run(column, {a, b, c});
  EXPECT_EQ(planned, std::vector<std::string>{"f32/nn/1x2x2/align_a:4/align_b:4/align_c:4"});
  EXPECT_EQ(first_operands, (std::vector<const void*>{b, b}));
}

TEST_F(Recorded, EveryBetaButZeroSharesOnePlan) {
  for (const float beta : {0.F, 1.F, -2.F, 0.F})
    run(dense_problem(Types::f32, 1, 1, 1), {a, b, c, 1, beta});
  ASSERT_EQ(planned.size(), 2U);
  EXPECT_EQ(planned[1], planned[0] + "/beta:1");
}

TEST_F(Recorded, WithoutAProductCIsOnlyScaledAndItsPaddingKept) {
  Problem padded = dense_problem(Types::f32, 2, 1, 0);
  padded.ldc = 2;
  run(padded, {nullptr, nullptr, c, 1, 10});
  EXPECT_EQ(std::vector<float>(c, c + 4), (std::vector<float>{10, 2, 30, 4}));
  c[0] = NAN;
  run(dense_problem(Types::f32, 1, 2, 2), {nullptr, nullptr, c, 0, 0});
  EXPECT_EQ(std::vector<float>(c, c + 4), (std::vector<float>{0, 0, 30, 4}));
  run(dense_problem(Types::f32, 0, 2, 2), {});
  EXPECT_TRUE(first_operands.empty());
}

TEST_F(Recorded, ANullOperandIsNamed) {
  const Problem p = dense_problem(Types::f32, 2, 2, 2);
  EXPECT_EQ(failure_of([&] { run(p, {a, nullptr, c}); }).status(), GEMM_BAD_B);
  EXPECT_EQ(failure_of([&] { run(p, {a, b, nullptr}); }).status(), GEMM_BAD_C);
}

}  // namespace
}  // namespace gemm
