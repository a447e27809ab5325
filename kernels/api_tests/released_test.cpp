// Kernels written for an earlier release, and a pack built by one.
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <string>

#include "gemm/loader.hpp"

namespace gemm {
namespace {

Pack beside_this_program(const char* file) {
  return Pack(std::filesystem::read_symlink("/proc/self/exe").replace_filename(file));
}

void expect_product(const Pack& pack, const std::string& kernel) {
  alignas(Problem::max_alignment) const std::array<float, 6> a{1, 2, 3, 4, 5, 6};
  alignas(Problem::max_alignment) const std::array<float, 3> b{7, 8, 9};
  alignas(Problem::max_alignment) std::array<float, 2> c{1, 1};
  PackContext context(pack);
  context.set_workspace_limit(0);
  context.clear_tuning();
  const Problem problem = dense_problem(Types::f32, 2, 1, 3);
  EXPECT_EQ(context.configs(kernel, problem).at(0).config, "default");
  const PackPlan plan = context.plan(kernel, problem);
  const Operands operands{a.data(), b.data(), c.data(), 2, 3};
  plan.set_up(operands, nullptr);
  plan.run(operands, nullptr);
  EXPECT_EQ(c, (std::array<float, 2>{103, 247}));
  EXPECT_EQ(plan.run_for_path(operands, nullptr), "");
  EXPECT_EQ(c, (std::array<float, 2>{409, 985}));
  EXPECT_THROW(context.plan(kernel, dense_problem(Types::f32, 2, 2, 2, true)), Error);
  // It would ignore the bias.
  EXPECT_THROW(context.plan(kernel, with_epilogue(problem, Epilogue::bias)), Error);
  EXPECT_THROW(context.configs(kernel, with_epilogue(problem, Epilogue::bias)), Error);
  EXPECT_THROW(context.plan(kernel, with_groups(problem, 2)), Error);
}

TEST(Released, APackOfAnOlderAbiIsRefusedWithAdvice) {
  try {
    beside_this_program("libolder_pack.so");
    FAIL() << "it was loaded";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("build it again"), std::string::npos) << error.what();
  }
}

TEST(Released, ItsKernelsWithFeaturesGetTheirOperands) {
  const PackContext context(beside_this_program("libreleased_kernels.so"));
  const auto noted = [&](const char* kernel, const Problem& problem) {
    alignas(Problem::max_alignment) static const std::array<float, 2> inputs{3, 5};
    alignas(Problem::max_alignment) int64_t output = 0;
    const std::array<int32_t, 2> offsets{1, 4};
    const float* in = inputs.data();
    context.plan(kernel, problem)
        .run({in, in, &output, 1, 0, in, &output, in, in, offsets.data()}, nullptr);
    return output;
  };
  const auto nt = [](Types types) { return dense_problem(types, 4, 8, 16, false, true); };
  Problem padded = dense_problem(Types::f16, 4, 8, 16);
  padded.ldc = 24;
  EXPECT_EQ(noted("my_hgemm", padded), 24);
  EXPECT_EQ(noted("my_mlp", with_epilogue(nt(Types::bf16), Epilogue::bias_gelu)), 1);
  EXPECT_EQ(noted("my_fp8", with_scales(nt(Types::e4m3), Scales::block)), 5);
  EXPECT_EQ(noted("my_moe", with_groups(nt(Types::bf16), 2)), 4);
}

TEST(Released, ItsKernelsCompileAndRunToday) {
  const Pack pack = beside_this_program("libreleased_kernels.so");
  expect_product(pack, "released");
  expect_product(pack, "with_offer");
}

}  // namespace
}  // namespace gemm
