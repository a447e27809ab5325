// A stated rate that is far from the measured one is replaced, and a right one is kept.
#include "subject/memory_rate.hpp"

#include <gtest/gtest.h>

#include "subject/gpu.hpp"

namespace gemm::subject {
namespace {

TEST(MemoryRate, AWrongOneGivesWayToTheCopys) {
  constexpr double real = 273;
  for (const double share : {0.7, 0.8, 0.9}) {
    for (const double stated : {2 * real, 0.0, real / 5})
      EXPECT_NEAR(plausible_gbps(stated, share * real, true), real, 0.13 * real);
    EXPECT_EQ(plausible_gbps(real, share * real, true), real);
  }
}

TEST(MemoryRate, ASharedCardKeepsItsOwn) { EXPECT_EQ(plausible_gbps(3352, 900, false), 3352); }

TEST(MemoryRate, ACopyComesNearThisGpus) {
  const Device device = open_gpu(0);
  if (!device.present()) GTEST_SKIP() << "needs a GPU";
  EXPECT_NEAR(copy_gbps(device).value_or(0) / device.memory_gbps, 0.8, 0.35);
}

}  // namespace
}  // namespace gemm::subject
