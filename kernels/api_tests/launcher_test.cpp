// What gemm::Launcher passes to a launcher, and what it declines.
#include "gemm/launcher.hpp"

#include <gtest/gtest.h>

#include <tuple>

namespace gemm {
namespace {

using Arguments = std::tuple<int, int, int, float, const float*, const float*, float, float*>;
Arguments received;

void plain(int m, int n, int k, float alpha, float* a, float* b, float beta, float* c) {
  received = {m, n, k, alpha, a, b, beta, c};
}

cudaError_t failing(int64_t, int64_t, int64_t, float, const float*, const float*, float, float*,
                    cudaStream_t) {
  return cudaErrorInvalidValue;
}

void sizes_first(int m, int n, int k, const float* a, const float* b, float* c) {
  received = {m, n, k, 0, a, b, 0, c};
}

void pointers_first(float* a, float* b, float* c, size_t m, size_t n, size_t k,
                    cudaStream_t) noexcept {
  received = {m, n, k, 0, a, b, 0, c};
}

Launcher launcher() { return {"mine", Types::f32, plain}; }

std::string reason(const Kernel& kernel, const Problem& problem) {
  return kernel.offer(problem, {}).reason;
}

void run_on_host(Launcher launcher, const Operands& operands) {
  const Kernel kernel = launcher.architectures(Architectures::host());
  const Offer offer = kernel.offer(dense_problem(Types::f32, 2, 3, 4), {});
  offer.candidates.at(0).prepare().run(operands, {});
}

TEST(Launcher, PassesTheArgumentsInOrder) {
  float a = 0, b = 0, c = 0;
  run_on_host(launcher(), {&a, &b, &c, 5, 6});
  EXPECT_EQ(received, Arguments(2, 3, 4, 5, &a, &b, 6, &c));
}

TEST(Launcher, ASignatureWithoutScalarsDeclaresThat) {
  float a = 0, b = 0, c = 0;
  for (const Launcher& bare :
       {Launcher("mine", Types::f32, sizes_first), Launcher("mine", Types::f32, pointers_first)}) {
    received = {};
    run_on_host(bare, {&a, &b, &c});
    EXPECT_EQ(received, Arguments(2, 3, 4, 0, &a, &b, 0, &c));
    EXPECT_EQ(Kernel(bare).info.declared.scalars, Scalars::none);
  }
  EXPECT_EQ(Kernel(launcher()).info.declared.scalars, Scalars::any);
}

TEST(Launcher, AColumnMajorOneSeesTheTransposedProduct) {
  float a = 0, b = 0, c = 0;
  run_on_host(launcher().column_major().multiples(3, 2, 1), {&a, &b, &c, 5, 6});
  EXPECT_EQ(received, Arguments(3, 2, 4, 5, &b, &a, 6, &c));
  const Problem nt = dense_problem(Types::f32, 4, 8, 16, false, true);
  EXPECT_EQ(reason(launcher().column_major().transposes({"tn"}), nt), "");
}

TEST(Launcher, SetUpMayHaveAnySignature) {
  float a = 0, b = 0, c = 0;
  const auto short_form = [](const Problem& p, const Operands& o) {
    received = {p.m,
                p.n,
                p.k,
                0,
                static_cast<const float*>(o.a),
                static_cast<const float*>(o.b),
                0,
                static_cast<float*>(o.c)};
  };
  const auto long_form = [&](const Problem& p, const Operands& o, cudaStream_t) {
    short_form(p, o);
  };
  for (Launcher prepared : {launcher().prepare(short_form), launcher().prepare(long_form),
                            launcher().prepare(sizes_first), launcher().prepare(pointers_first)}) {
    received = {};
    const Kernel kernel = prepared.architectures(Architectures::host());
    const Offer offer = kernel.offer(dense_problem(Types::f32, 2, 3, 4), {});
    offer.candidates.at(0).prepare().set_up({&a, &b, &c}, nullptr);
    EXPECT_EQ(received, Arguments(2, 3, 4, 0, &a, &b, 0, &c));
    EXPECT_TRUE(kernel.info.declared.prepares);
  }
}

TEST(Launcher, ChecksAReturnedError) {
  EXPECT_THROW(run_on_host({"mine", Types::f32, failing}, {}), Error);
}

TEST(Launcher, TheSignatureTellsWhichStreamItUses) {
  EXPECT_TRUE(Kernel(launcher()).info.default_stream);
  EXPECT_FALSE(Kernel(Launcher("mine", Types::f32, failing)).info.default_stream);
}

TEST(Launcher, TakesDenseUntransposedProblemsUnlessToldOtherwise) {
  Problem padded = dense_problem(Types::f32, 8, 8, 8);
  padded.ldb = 9;
  EXPECT_EQ(reason(launcher(), padded), "it takes only dense matrices");
  EXPECT_EQ(reason(launcher().padded(), padded), "");

  const Problem nt = dense_problem(Types::f32, 4, 8, 16, false, true);
  EXPECT_EQ(reason(launcher(), nt), "it does not take the transposes nt");
  EXPECT_EQ(reason(launcher().transposes({"nt"}), nt), "");
}

TEST(Launcher, DeclinesOutsideItsLimitsWithTheReason) {
  const Kernel kernel = launcher().multiples(4, 2, 8).alignment(16);
  Problem problem = dense_problem(Types::f32, 4, 4, 8);
  EXPECT_EQ(reason(kernel, problem), "");
  problem.align_c = 4;
  EXPECT_EQ(reason(kernel, problem), "every row must be aligned to 16 bytes");
  EXPECT_EQ(reason(kernel, dense_problem(Types::f32, 4, 4, 4)),
            "M, N and K must be multiples of 4, 2 and 8");
  EXPECT_EQ(reason(kernel, dense_problem(Types::f32, int64_t{1} << 31, 4, 8)),
            "a size does not fit its parameter's type");
}

TEST(Launcher, DeclinesTypesThatItsPointersCannotHold) {
  EXPECT_EQ(reason(Launcher("mine", Types::f16, plain), dense_problem(Types::f16, 8, 8, 8)),
            "its pointers do not match the types it is registered with");
}

}  // namespace
}  // namespace gemm
