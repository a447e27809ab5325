// Trials on the host, and the GPU's reference against the host's.
#include "oracle/trial.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "gemm/cuda_check.hpp"
#include "gemm/device.hpp"
#include "oracle/passes.hpp"
#include "oracle/placement.hpp"
#include "tests/program.hpp"

namespace gemm::oracle {
namespace {

using tests::contains;

Trial host_trial(const Problem& problem) {
  return Trial({problem, 1, 0, 5, Distribution::normal, Memory::host});
}

/// An FP32 product without transposes, after which `spoil` gets C.
Launchable product(const Problem& p, const std::function<void(float*)>& spoil = [](float*) {}) {
  return {[=](const Operands& o, CUstream_st*) {
    const auto at = [&](int64_t row, int64_t col, int64_t ld) {
      return p.column_major ? col * ld + row : row * ld + col;
    };
    for (int64_t index = 0; index < p.m * p.n; ++index) {
      float sum = 0;
      for (int64_t k = 0; k < p.k; ++k) {
        sum += static_cast<const float*>(o.a)[at(index / p.n, k, p.lda)] *
               static_cast<const float*>(o.b)[at(k, index % p.n, p.ldb)];
      }
      static_cast<float*>(o.c)[at(index / p.n, index % p.n, p.ldc)] = sum;
    }
    spoil(static_cast<float*>(o.c));
  }};
}

std::string failure_after(const Problem& p, const std::function<void(float*)>& spoil) {
  return host_trial(p).verify(product(p, spoil), nullptr).failure;
}

TEST(Trial, SaysWhereErrorsLie) {
  Problem p = dense_problem(Types::f32, 40, 20, 8);
  const std::string last = failure_after(p, [](float* c) { c[799] = NAN; });
  EXPECT_TRUE(contains(last, "C[39][19] is nan, expected"));
  EXPECT_TRUE(contains(last, "1 of 800 elements wrong"));
  EXPECT_TRUE(contains(last, "normal values, seed 5"));
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { std::fill(c + 640, c + 800, 9.0F); }),
                       "in rows 32 to 39 (the bottom edge)"));
  p.column_major = true;
  p.lda = p.ldc = 40;
  p.ldb = 8;
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { c[43] = 99; }), "C[3][1] is 99"));
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { std::fill(c + 80, c + 120, 9.0F); }),
                       "in column 2 "));
}

TEST(Trial, SeesStrayWrites) {
  Problem p = dense_problem(Types::f32, 4, 6, 8);
  p.ldc = 7;
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { c[-1] = 0; }), "before the start of C"));
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { c[6] += 1; }), "the padding of C"));
  EXPECT_TRUE(contains(failure_after(p, [](float* c) { c[35] = 0; }), "past the end of C"));
}

TEST(Trial, RepairsDamageForTheNextKernel) {
  const Problem p = dense_problem(Types::f32, 9, 9, 9);
  Trial trial = host_trial(p);
  trial.verify(product(p), nullptr);
  const uint64_t checksum = trial.digest().checksum;
  const auto change_b = [&](float*) {
    *static_cast<float*>(const_cast<void*>(trial.operands().b)) = 7;
  };
  EXPECT_TRUE(contains(trial.verify(product(p, change_b), nullptr).failure, "changed B"));
  const Verdict next = trial.verify(product(p), nullptr);
  EXPECT_TRUE(next.passed()) << next.failure;
  EXPECT_EQ(trial.digest().checksum, checksum);
  EXPECT_GT(next.max_error, 0);
  EXPECT_LT(trial.digest().relative_error, 1e-6);
}

std::vector<float> copy_of(const void* data, int64_t count) {
  return {static_cast<const float*>(data), static_cast<const float*>(data) + count};
}

TEST(Trial, AFreshStepChangesEveryLineAndTheSizeOfEveryResult) {
  const Problem p = dense_problem(Types::f32, 24, 24, 24);
  Trial trial = host_trial(p);
  std::set<float> magnitudes;
  for (int launch = 0; launch < 20; ++launch) {
    ASSERT_TRUE(trial.verify(product(p), nullptr, trial.fresh_step(0)).passed());
    for (const float c : copy_of(trial.operands().c, 24 * 24)) magnitudes.insert(std::fabs(c));
  }
  EXPECT_GT(magnitudes.size(), 20 * 24 * 24 - 20);
}

TEST(Trial, ChangesOneElementAlone) {
  const Problem p = dense_problem(Types::f32, 24, 24, 24);
  Trial trial = host_trial(p);
  trial.verify(product(p), nullptr, trial.fresh_step(0));
  const std::vector<float> a = copy_of(trial.operands().a, 24 * 24),
                           b = copy_of(trial.operands().b, 24 * 24);
  ASSERT_TRUE(trial.verify(product(p), nullptr, {Change::one_element, Side::left}).passed());
  const std::vector<float> now = copy_of(trial.operands().a, 24 * 24);
  EXPECT_EQ(
      std::inner_product(a.begin(), a.end(), now.begin(), 0, std::plus<>(), std::not_equal_to<>()),
      1);
  EXPECT_EQ(copy_of(trial.operands().b, 24 * 24), b);
}

/// The reference follows the variations without being computed again; `cpu_reference` knows nothing
/// of them.
TEST(Trial, EveryStepKeepsTheReferenceRight) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<int64_t>(random() % (most + 1)); };
  const PackContext context(Pack::builtin());
  for (int round = 0; round < 200; ++round) {
    Problem p = dense_problem(all_types[up_to(7)], 1 + up_to(9), 1 + up_to(9), 1 + up_to(9),
                              up_to(1) != 0, up_to(1) != 0, 1 + up_to(2));
    if (up_to(1) != 0) p.stride_a = up_to(12);  // Shared, overlapping or apart.
    if (up_to(1) != 0) p = as_column_major(p);
    const auto values = up_to(1) != 0 ? Distribution::integers : Distribution::normal;
    Trial trial({p, 2, static_cast<float>(up_to(1)), 5, values, Memory::host});
    const Launchable kernel = launchable(context.plan("cpu_reference", p));
    for (int launch = 0; launch < 8; ++launch) {
      const Step step{Change(up_to(3)), Side(up_to(1)), Start(up_to(3)), launch % trial.grow(2)};
      const Verdict verdict = trial.verify(kernel, nullptr, step);
      ASSERT_TRUE(verdict.passed()) << to_string(p) << ": " << verdict.failure;
    }
  }
}

TEST(Trial, SparseInputsAreNearlyAllZerosAndAllowNoError) {
  const Problem p = dense_problem(Types::f32, 80, 80, 80);
  Trial trial({p, 1, 0, 5, Distribution::sparse, Memory::host});
  ASSERT_TRUE(trial.verify(product(p), nullptr).passed());
  for (const void* input : {trial.operands().a, trial.operands().b}) {
    const std::vector<float> values = copy_of(input, 6400);
    EXPECT_NEAR(static_cast<double>(std::count(values.begin(), values.end(), 0.0F)), 6320, 40);
  }
  const Launchable nearly = product(p, [](float* c) { c[0] += 1e-6F; });
  EXPECT_TRUE(contains(trial.verify(nearly, nullptr).failure, "exactly"));
}

TEST(Trial, PutsNaNInCOnlyWhereBetaMustCarryIt) {
  const PackContext context(Pack::builtin());
  const Problem plain = dense_problem(Types::f32, 4, 4, 4);
  for (const Problem& p : {plain, with_epilogue(plain, Epilogue::bias_gelu)}) {
    for (const float beta : {0.0F, 1.0F}) {
      Trial trial({p, 1, beta, 5, Distribution::nan_in_c, Memory::host});
      Launchable kernel = launchable(context.plan("cpu_reference", p));
      kernel.declared.reads_c = true;
      const Verdict verdict = trial.verify(kernel, nullptr);
      ASSERT_TRUE(verdict.passed()) << verdict.failure;
      const void* output = p.has_d() ? trial.operands().d : trial.operands().c;
      for (const float x : copy_of(output, 16)) EXPECT_EQ(std::isnan(x), beta != 0);
    }
  }
}

TEST(Trial, ASetUpSeesBButNeverAAndRunsOnlyWhenItMust) {
  const Problem p = dense_problem(Types::f32, 4, 4, 4);
  Trial trial = host_trial(p);
  Launchable kernel = product(p);
  int calls = 0;
  kernel.set_up = [&](const Operands& o, CUstream_st*) {
    ++calls;
    for (const float a : copy_of(o.a, 16)) EXPECT_TRUE(std::isnan(a));
    for (const float b : copy_of(o.b, 16)) EXPECT_FALSE(std::isnan(b));
  };
  const auto calls_after = [&](const Step& step) {
    EXPECT_TRUE(trial.verify(kernel, nullptr, step).passed());
    return calls;
  };
  EXPECT_EQ(calls_after({}), 1);
  EXPECT_EQ(calls_after({Change::one_input, Side::left}), 1);
  EXPECT_EQ(calls_after({Change::one_element, Side::right}), 2);
  EXPECT_EQ(calls_after({Change::nothing, Side::left, Start::nan, trial.grow(2) - 1}), 3);
}

TEST(Trial, BoundsItsFurtherSets) {
  Trial trial = host_trial(dense_problem(Types::f32, 8, 8, 8));
  EXPECT_EQ(trial.grow(32), 32U);
  EXPECT_NE(trial.operands(31).c, trial.operands(0).c);
  Problem wide = dense_problem(Types::f32, 2, 1, 0);
  wide.ldc = Trial::most_extra_bytes / 8;  // With K = 0 nothing is written, so it stays virtual.
  EXPECT_EQ(host_trial(wide).grow(32), 2U);
}

TEST(Trial, TellsALaunchErrorFromADecline) {
  Trial trial = host_trial(dense_problem(Types::f32, 2, 2, 2));
  const auto throwing = [](gemm_status status) {
    return Launchable{[=](const Operands&, CUstream_st*) { throw Error(status, "no"); }};
  };
  EXPECT_EQ(trial.verify(throwing(GEMM_CUDA_ERROR), nullptr).outcome, Outcome::launch_error);
  EXPECT_THROW(trial.verify(throwing(GEMM_UNSUPPORTED), nullptr), Error);
}

TEST(Trial, GivesPointersTheirStatedAlignmentAndNoMore) {
  const Trial trial = host_trial(with_offset(dense_problem(Types::e4m3, 5, 5, 5), 3));
  EXPECT_EQ(alignment_of(trial.operands().a), 1);
  EXPECT_EQ(alignment_of(trial.operands().c), 2);
  EXPECT_EQ(alignment_of(host_trial(dense_problem(Types::f32, 5, 5, 5)).operands().b), 256);
}

TEST(Trial, KnowsItsMemoryBeforehand) {
  const double bytes = 4096.0 * 4096 * (3 * 2 + 8);
  const auto needed =
      static_cast<double>(memory_needed({dense_problem(Types::bf16, 4096, 4096, 4096)}));
  EXPECT_GT(needed, bytes);
  EXPECT_LT(needed, 1.01 * bytes);
  const int64_t vast = int64_t{1} << 30;
  EXPECT_EQ(memory_needed({dense_problem(Types::f32, vast, vast, 1)}), SIZE_MAX);
}

TEST(Matrix, LocatesExactlyItsElementsWhateverTheStride) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<int64_t>(random() % (most + 1)); };
  for (int round = 0; round < 300; ++round) {
    Storage s{Element::f32, 1 + up_to(4), 1 + up_to(4), 0, 1 + up_to(3), up_to(40), 4};
    s.ld = s.cols + up_to(12);
    std::set<int64_t> elements;
    for (int64_t i = 0; i < s.batch * s.rows * s.cols; ++i) {
      elements.insert(i / s.cols / s.rows * s.stride + i / s.cols % s.rows * s.ld + i % s.cols);
    }
    const Matrix matrix(nullptr, s);
    for (int64_t offset = -2; offset < s.span() + 2; ++offset) {
      const Position at = matrix.locate(offset);
      ASSERT_EQ(at.is_element(), elements.count(offset) > 0);
      if (!at.is_element()) continue;
      ASSERT_EQ(at.batch * s.stride + at.row * s.ld + at.col, offset);
    }
  }
}

/// Computes the problem's reference on both sides from the same operands, and compares.
void expect_same_references(const Problem& p) {
  const Placement host({p}, host_backend());
  const Placement gpu({p}, gpu_backend());
  for (const Role role : host.roles) {
    if (!belongs_to_a(role, p)) continue;
    const Matrix& matrix = host[role];
    // As A's, every operand gets values of both signs, and a byte of codes any two.
    const Values values{Distribution::normal, Role::a, mix(static_cast<uint64_t>(role))};
    Coding coding{matrix.storage.element, 2, 6};
    if (matrix.storage.element == Element::e8m0) coding.largest = 0;
    host_backend().enqueue({CodesPass{{{matrix, values}}, coding, codes_in(coding.element)}},
                           nullptr);
    check_cuda(cudaMemcpy(gpu[role].data, matrix.data, matrix.span * matrix.element_bytes,
                          cudaMemcpyHostToDevice),
               "copying an operand");
  }
  const auto host_memory = allocate_reference({p}, host_backend());
  const auto gpu_memory = allocate_reference({p}, gpu_backend());
  Groups host_groups(p, host_backend()), gpu_groups(p, gpu_backend());
  for (Groups* groups : {&host_groups, &gpu_groups}) groups->draw(Routing::gaps, 1);
  const Reference on_host = reference_of(p, host, host_groups, host_memory.get());
  const Reference on_gpu = reference_of(p, gpu, gpu_groups, gpu_memory.get());
  host_backend().enqueue(on_host, nullptr);
  gpu_backend().enqueue(on_gpu, nullptr);
  // The norms follow the product.
  std::vector<double> from_gpu(
      static_cast<size_t>(p.m * p.n * p.batch + on_gpu.a.all() + on_gpu.b.all()));
  check_cuda(cudaMemcpy(from_gpu.data(), on_gpu.product, from_gpu.size() * sizeof(double),
                        cudaMemcpyDeviceToHost),
             "copying the reference");
  for (size_t i = 0; i < from_gpu.size(); ++i) {
    ASSERT_NEAR(from_gpu[i], on_host.product[i],
                1e-12 * std::max(1.0, on_host.a.norms[0] * on_host.b.norms[0]))
        << to_string(p) << " at " << i;
  }
}

TEST(GpuReference, AgreesWithTheHost) {
  if (!current_device().present()) GTEST_SKIP() << "needs a GPU";
  for (const Types types : {Types::f32, Types::f16, Types::bf16, Types::e4m3}) {
    for (const int t : {0, 1, 2, 3}) {
      expect_same_references(dense_problem(types, 131, 259, 77, t / 2 != 0, t % 2 != 0, 2));
      expect_same_references(dense_problem(types, 3, 1, 16, t / 2 != 0, t % 2 != 0));
    }
  }
  for (const bool weights_in_a : {false, true}) {
    Problem p = dense_problem(Types::e4m3, 400, 259, 140, false, true);
    p.weights_in_a = weights_in_a;
    expect_same_references(with_features(p, {Epilogue::none, Scales::block, false, 6}));
  }
  for (const Types types : all_types)
    expect_same_references(dense_problem(types, 33, 140, 74, false, true, 2));
  for (const Weights weights : all_weights) {
    Features features;
    features.weights = weights;
    expect_same_references(
        with_features(dense_problem(Types::bf16, 33, 140, 274, false, true, 2), features));
  }
}

}  // namespace
}  // namespace gemm::oracle
