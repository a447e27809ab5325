// What every timer checks, the choice of the peer; and, on a GPU, the event timer itself.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <set>

#include "measure/checked.hpp"
#include "measure/fine_timers.hpp"
#include "measure/least_time.hpp"
#include "measure/peer.hpp"
#include "measure/stopwatch.hpp"

namespace gemm::measure {
namespace {

using oracle::Launchable;

Device h100() {
  Device device{0, "NVIDIA H100 80GB HBM3", 90, 132};
  device.l2_bytes = 50 << 20;
  device.clock_ghz = 1.98;
  device.memory_gbps = 3352;
  return device;
}

class HostLaunches : public testing::Test {
 protected:
  const Problem problem = dense_problem(Types::f32, 8, 8, 8);
  oracle::Trial trial{{problem, 1, 0, 1, oracle::Distribution::normal, oracle::Memory::host}};
  const Launchable right =
      oracle::launchable(PackContext(Pack::builtin()).plan("cpu_reference", problem));
};

TEST_F(HostLaunches, EachHasNewInputsAndAnyStartOfC) {
  std::set<std::vector<float>> inputs;
  std::set<const void*> addresses;
  std::set<int> starts;
  const Launchable spy{[&](const Operands& o, CUstream_st* stream) {
    const auto* a = static_cast<const float*>(o.a);
    inputs.emplace(a, a + 64);
    addresses.insert(a);
    starts.insert(std::fpclassify(*static_cast<float*>(o.c)));
    right.launch(o, stream);
  }};
  make_host_timer()->time(trial, {&spy}, {0, 40, 40});
  EXPECT_EQ(inputs.size(), 40U);
  EXPECT_EQ(addresses.size(), 2U);
  EXPECT_EQ(starts, (std::set{FP_NAN, FP_ZERO, FP_NORMAL}));
}

TEST_F(HostLaunches, ASetUpRunsOnceForManyLaunches) {
  int calls = 0;
  Launchable prepared = right;
  prepared.set_up = [&](const Operands&, CUstream_st*) { ++calls; };
  make_host_timer()->time(trial, {&right, &prepared}, {0, 20, 20});
  EXPECT_EQ(calls, 1);
}

TEST_F(HostLaunches, ABatchsVerdictNamesTheLaunchThatWentWrong) {
  constexpr size_t sets = 4;
  ASSERT_EQ(trial.grow(sets), sets);
  for (size_t idle = 0; idle < sets; ++idle) {
    const oracle::Verdict verdict = trial.judge([&] {
      for (size_t set = 0; set < sets; ++set) trial.stage(right, trial.fresh_step(set));
      trial.write(nullptr);
      for (size_t set = 0; set < sets; ++set) {
        if (set != idle) right.launch(trial.operands(set), nullptr);
      }
      trial.check(nullptr);
    });
    EXPECT_FALSE(verdict.passed());
    EXPECT_EQ(verdict.step, idle);
  }
}

TEST_F(HostLaunches, ATimeThatCannotBeIsAnError) {
  const auto sample = [&](double us) {
    return checked_sample(trial, right, 10, [] {}, [=] { return Sample{us}; });
  };
  trial.verify(right, nullptr);
  EXPECT_EQ(sample(10).us, 10);
  EXPECT_THROW(sample(9), Disqualified);
}

TEST_F(HostLaunches, WorkLeftOnAnotherStreamIsAnErrorOnlyIfFrequent) {
  const auto with_period = [&](int period) {
    take_turns({&right}, {0, 40, 40},
               [&](const Launchable&, int round) { return Sample{5, false, round % period == 0}; });
  };
  EXPECT_NO_THROW(with_period(10));
  EXPECT_THROW(with_period(1), Disqualified);
}

TEST(LeastTime, AllowsForTensorCoresAndForWhatStaysInL2) {
  // Three FP16 products at 1070 TFLOP/s.
  EXPECT_NEAR(least_us(h100(), dense_problem(Types::f32, 4096, 4096, 4096), Cache::cold),
              0.8 * 385.2, 0.5);
  // 2 MiB of inputs, and the 78 MiB of C that L2 cannot hold.
  const Problem shallow = dense_problem(Types::bf16, 8192, 8192, 64);
  EXPECT_NEAR(least_us(h100(), shallow, Cache::cold), 0.8 * 25.03, 0.05);
  EXPECT_LT(least_us(h100(), dense_problem(Types::bf16, 1, 4096, 4096), Cache::warm), 0.1);
  EXPECT_EQ(least_us({}, shallow, Cache::cold), 0);
}

TEST(Graph, IsShorterForLargerOperandsAndMustFitAWarmCache) {
  const auto length = [](int64_t size, Cache cache) {
    return graph_length(dense_problem(Types::bf16, size, size, size), cache, h100().l2_bytes);
  };
  EXPECT_EQ(length(1024, Cache::cold), 32U);
  EXPECT_EQ(length(2048, Cache::cold), 8U);
  EXPECT_EQ(length(4096, Cache::cold), 4U);
  EXPECT_EQ(length(1024, Cache::warm), 4U);
  EXPECT_EQ(length(2048, Cache::warm), 0U);
}

/// The kernel "sprinter" is the fastest until the card has been under load for half a second.
class HeatingCard final : public Timer {
 public:
  std::vector<Timing> time(oracle::Trial& /*trial*/, const Kernels& kernels,
                           const Budget& budget) override {
    std::vector<Timing> timings;
    for (const Launchable* kernel : kernels) {
      const bool sprints = kernel->declared.reads_c;
      timings.push_back({sprints ? (seconds_ < 0.5 ? 90.0 : 120.0) : 100.0});
    }
    seconds_ += budget.seconds;
    return timings;
  }

 private:
  double seconds_ = 0;
};

TEST_F(HostLaunches, ThePeerIsRightAndChosenUnderTheLoadThatIsMeasured) {
  Peer sprinter{"sprinter", right};
  sprinter.kernel.declared.reads_c = true;
  const Peer idle{"idle", {[](const Operands&, CUstream_st*) {}}};
  const auto choice = [&](Load load) {
    HeatingCard card;
    return choose_peer({idle, sprinter, {"steady", right}}, trial, card, load);
  };
  EXPECT_EQ(choice(Load::rested).peer.value().name, "sprinter");
  EXPECT_EQ(choice(Load::sustained).peer.value().name, "steady");
  EXPECT_EQ(choice(Load::rested).remark.rfind("idle is no peer: C[", 0), 0U);
}

class GpuTimer : public testing::Test {
 protected:
  void SetUp() override {
    const Device device = current_device();
    if (!device.present()) GTEST_SKIP() << "needs a GPU: " << device.name;
    const Problem problem = dense_problem(Types::f16, 16, 2048, 2048);
    trial_.emplace(oracle::TrialSpec{problem});
    plain_ = oracle::launchable(PackContext(Pack::builtin()).plan("cublas", problem));
    ASSERT_TRUE(trial_->verify(plain_, nullptr).passed());
  }

  std::vector<Timing> time(const Kernels& kernels, int rounds, Cache cache = Cache::cold) {
    Stopwatch stopwatch(current_device(), cache);
    return make_device_timer(stopwatch)->time(*trial_, kernels, {0, rounds});
  }

  std::optional<oracle::Trial> trial_;
  Launchable plain_;
};

// cuBLASLt's loop is offered for these groups, and declines them at its first launch.
TEST_F(GpuTimer, APeerIsFoundWhereCublasDeclinesLate) {
  if (current_device().capability < 89) GTEST_SKIP() << "needs FP8 tensor cores";
  const Problem dense = dense_problem(Types::e4m3, 592, 704, 4096, false, true);
  oracle::Trial trial({with_scales(with_groups(dense, 56), Scales::tensor)});
  Stopwatch stopwatch(current_device(), Cache::cold);
  const PeerChoice choice = choose_cublas_peer(PackContext(Pack::builtin()), trial,
                                               *make_device_timer(stopwatch), Load::rested);
  EXPECT_TRUE(choice.peer.has_value()) << choice.remark;
}

TEST_F(GpuTimer, HostDelayBeforeTheLaunchIsNotTimed) {
  const Launchable delayed{[&](const Operands& o, CUstream_st* stream) {
    for (const auto start = Clock::now(); seconds_since(start) < 200e-6;) {
    }
    plain_.launch(o, stream);
  }};
  const std::vector<Timing> timings = time({&plain_, &delayed}, 40);
  EXPECT_NEAR(timings[1].us, timings[0].us, 0.1 * timings[0].us);
  EXPECT_FALSE(timings[1].blocks_host());
}

TEST_F(GpuTimer, ALauncherThatSynchronizesIsTimedAndNamed) {
  const Launchable synchronizing{[&](const Operands& o, CUstream_st* stream) {
    plain_.launch(o, stream);
    cudaDeviceSynchronize();
  }};
  const std::vector<Timing> timings = time({&plain_, &synchronizing}, 10);
  EXPECT_FALSE(timings[0].blocks_host());
  EXPECT_TRUE(timings[1].blocks_host());
  EXPECT_LT(timings[1].us, 1000) << "the spin must stay outside the timed region";
}

TEST_F(GpuTimer, AColdCacheIsSlowerThanAWarmOne) {
  EXPECT_GT(time({&plain_}, 40)[0].us, time({&plain_}, 40, Cache::warm)[0].us);
}

}  // namespace
}  // namespace gemm::measure
