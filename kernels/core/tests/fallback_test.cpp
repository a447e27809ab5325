// What happens when a candidate, or the GPU, cannot do what was planned.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <utility>

#include "core/context.hpp"
#include "core/dispatch.hpp"
#include "core/tests/failure.hpp"
#include "core/tests/fake_gpu.hpp"
#include "device/tests/devices.hpp"
#include "gemm/gpu_status.hpp"

namespace gemm {
namespace {

using testing::failure_of;
using testing::FakeGpu;

/// `auto` over one kernel whose three candidates fail to prepare as the test says.
class Fallback : public ::testing::Test {
 protected:
  Fallback() {
    KernelInfo info{"k", Types::f32};
    info.dispatchable = true;
    registry.add(
        {info, [this](const Problem&, const Device&) {
           return Offer{
               {candidate("best", 1, 1024), candidate("next", 2, 0), candidate("last", 3, 0)}, {}};
         }});
    registry.add(make_auto_kernel(registry, Types::f32));
  }

  Candidate candidate(const std::string& name, double cost_us, size_t workspace_bytes) {
    return {name, cost_us, workspace_bytes, [this, name] {
              if (failures.count(name) != 0) throw Error(failures[name], name + " failed");
              Plan plan{[this, name](const Operands&, const Queue&) { ran = name; }, {}};
              plan.path = [this, name](const Queue&) { return name + " after " + ran; };
              return plan;
            }};
  }

  std::string run() {
    context.run("auto", problem, {data, data, data}, nullptr);
    return ran;
  }

  FakeGpu gpu{testing::hopper_device(), 90};
  Registry registry;
  Context context{registry, gpu.device};
  const Problem problem = dense_problem(Types::f32, 1, 1, 1);
  alignas(Problem::max_alignment) float data[1] = {};
  std::map<std::string, gemm_status> failures;
  std::string ran;
};

TEST_F(Fallback, TheNextCandidateRunsAndIsTheOneDescribed) {
  failures = {{"best", GEMM_UNSUPPORTED}, {"next", GEMM_CUDA_ERROR}};
  EXPECT_EQ(run(), "last");
  EXPECT_STREQ(context.plan("auto", problem, "").describe().config, "last");
}

TEST_F(Fallback, ARequestedConfigurationIsNeverReplaced) {
  failures = {{"best", GEMM_UNSUPPORTED}};
  EXPECT_STREQ(failure_of([&] { context.plan("k", problem, "best"); }).what(), "best failed");
}

TEST_F(Fallback, WithNoneLeftTheFirstFaultIsReportedAndNotRemembered) {
  failures = {{"best", GEMM_UNSUPPORTED}, {"next", GEMM_OUT_OF_MEMORY}, {"last", GEMM_CUDA_ERROR}};
  EXPECT_STREQ(failure_of([&] { run(); }).what(), "next failed");
  failures.clear();
  EXPECT_EQ(run(), "best");
}

TEST_F(Fallback, ANewProblemEvictsOnlyThePlanThatRanLongestAgo) {
  const auto run_rows = [&](int64_t m) {
    context.run("auto", dense_problem(Types::f32, m, 1, 1), {data, data, data}, nullptr);
    return ran;
  };
  constexpr int64_t full = PlanCache::capacity;
  for (int64_t m = 1; m <= full; ++m) run_rows(m);
  failures = {{"best", GEMM_UNSUPPORTED}};  // From here on, a new plan shows.
  EXPECT_EQ(run_rows(1), "best");
  EXPECT_EQ(run_rows(full + 1), "next");
  EXPECT_EQ(run_rows(1), "best");
  for (int64_t m = 3; m <= full; ++m) ASSERT_EQ(run_rows(m), "best") << m;
  EXPECT_EQ(run_rows(2), "next");
}

TEST_F(Fallback, ABugIsNotHidden) {
  failures = {{"best", GEMM_INTERNAL_ERROR}};
  EXPECT_EQ(failure_of([&] { run(); }).status(), GEMM_INTERNAL_ERROR);
}

TEST_F(Fallback, WithoutWorkspaceTheFirstLeanCandidateThatPreparesRuns) {
  context.plan("auto", problem, "");
  gpu.free_bytes = 0;
  failures = {{"next", GEMM_UNSUPPORTED}};
  EXPECT_EQ(run(), "last");
}

TEST_F(Fallback, ThePathIsThatOfTheCandidateThatRan) {
  Execution plan = context.plan("auto", problem, "");
  std::string path;
  const size_t free_bytes = std::exchange(gpu.free_bytes, 0);
  plan.run({data, data, data}, nullptr, &path);
  EXPECT_EQ(path, "next after next");
  gpu.free_bytes = free_bytes;
  context.plan("auto", problem, "").run({data, data, data}, nullptr, &path);
  EXPECT_EQ(path, "best after best");
}

TEST_F(Fallback, APlanThatIsSetUpAllocatesNothingInAGraph) {
  Execution plan = context.plan("auto", problem, "");
  plan.set_up({data, data, data}, nullptr);
  gpu.free_bytes = 0;
  plan.run({data, data, data}, FakeGpu::capturing_stream());
  EXPECT_EQ(ran, "best");
}

TEST_F(Fallback, AChoiceThatLackedMemoryIsTriedAgainLater) {
  failures = {{"best", GEMM_OUT_OF_MEMORY}};
  EXPECT_EQ(run(), "next");
  failures.clear();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_EQ(run(), "best");
}

TEST_F(Fallback, AKernelThatLoadsAtItsLaunchIsNotStartedOnAFullGpu) {
  gpu.free_bytes = 0;
  EXPECT_EQ(failure_of([&] { run(); }).status(), GEMM_OUT_OF_MEMORY);
  EXPECT_EQ(ran, "");
}

TEST(GpuStatus, TellsNoGpuFromOneWithoutCode) {
  EXPECT_EQ(gpu_status().kind, GpuStatus::absent);
  {
    const FakeGpu ampere(testing::common_cards().front(), 80);
    EXPECT_EQ(gpu_status().kind, GpuStatus::usable);
  }
  const FakeGpu turing(testing::card("Tesla T4", 75, 40, 64, 4, 1.59, 320), 80);
  const GpuStatus status = gpu_status();
  EXPECT_EQ(status.kind, GpuStatus::no_code);
  EXPECT_EQ(status.message.rfind("this build has no code for Tesla T4, of compute capability 7.5"),
            0U);
  EXPECT_NE(status.message.find("needs 8.0"), std::string::npos);
}

}  // namespace
}  // namespace gemm
