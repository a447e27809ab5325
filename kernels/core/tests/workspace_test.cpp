// What the workspace holds, and what it costs a stream.
#include "core/workspace.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/tests/fake_gpu.hpp"
#include "device/tests/devices.hpp"

namespace gemm {
namespace {

using testing::FakeGpu;

constexpr size_t limit = size_t{256} << 20;

/// The parameter is whether the GPU has memory pools.
class Workspaces : public ::testing::TestWithParam<bool> {
 protected:
  Workspaces() { gpu.has_pools = GetParam(); }

  FakeGpu gpu{testing::hopper_device(), 90};
};

TEST_P(Workspaces, IdleMemoryStaysWithinTheLimitOnAnyNumberOfStreams) {
  Workspace workspace(gpu.device.index, limit);
  std::mt19937 random(1);
  size_t now = limit;
  for (int round = 0; round < 50; ++round) {
    for (size_t stream = 1; stream <= 16; ++stream) {
      ASSERT_NE(workspace.lease(1 + random() % now, FakeGpu::stream(stream)).data(), nullptr);
    }
    cudaDeviceSynchronize();
    ASSERT_LE(gpu.held_bytes(), now);
    workspace.set_limit(now = 1 + random() % limit);
    ASSERT_LE(gpu.held_bytes(), now);
  }
  workspace.set_limit(0);
  EXPECT_EQ(gpu.held_bytes(), 0U);
}

TEST_P(Workspaces, TheFirstStreamNeitherAllocatesNorWaitsAgain) {
  Workspace workspace(gpu.device.index, limit);
  void* const first = workspace.lease(limit / 2, FakeGpu::stream(1)).data();
  EXPECT_NE(workspace.lease(limit / 2, FakeGpu::stream(2)).data(), first);
  workspace.set_limit(2 * limit);
  const int allocations = gpu.allocations;
  EXPECT_EQ(workspace.lease(limit / 2, FakeGpu::stream(1)).data(), first);
  EXPECT_EQ(workspace.lease(1, FakeGpu::stream(1)).data(), first);
  EXPECT_EQ(gpu.allocations, allocations);
  EXPECT_EQ(gpu.waits, 0);
}

TEST_P(Workspaces, AFullGpuGivesNothingUntilMemoryIsBackAndNothingOutlivesIt) {
  {
    Workspace workspace(gpu.device.index, limit);
    gpu.free_bytes = 0;
    EXPECT_EQ(workspace.lease(limit, FakeGpu::stream(1)).data(), nullptr);
    gpu.free_bytes = limit;
    EXPECT_NE(workspace.lease(limit, FakeGpu::stream(1)).data(), nullptr);
  }
  EXPECT_EQ(gpu.held_bytes(), 0U);
}

TEST_P(Workspaces, AGraphGetsMemoryOnlyFromAPool) {
  Workspace workspace(gpu.device.index, limit);
  EXPECT_EQ(workspace.lease(1, FakeGpu::capturing_stream()).data() != nullptr, gpu.has_pools);
  EXPECT_TRUE(gpu.faults.empty());
}

INSTANTIATE_TEST_SUITE_P(, Workspaces, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Pools" : "NoPools"; });

}  // namespace
}  // namespace gemm
