// Packs written for an earlier release, in today's loader.
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <tuple>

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

TEST(Released, APackWithTheShorterTableLoadsAndRuns) {
  const Pack pack = beside_this_program("libreleased_table_pack.so");
  ASSERT_LT(pack.api().size, sizeof(gemm_pack));
  ASSERT_EQ(pack.kernels().size(), 2U);
  const KernelInfo& first = pack.kernels().front();
  EXPECT_EQ(std::tuple(first.types, first.architectures.min, first.architectures.max, first.rung),
            std::tuple(Types::bf16, 80, 90, 3));
  EXPECT_TRUE(first.dispatchable && !first.batched && first.reference && !first.default_stream);
  const KernelInfo& second = pack.kernels().back();
  EXPECT_EQ(second.name, "released");
  EXPECT_TRUE(second.declared.takes(2, 3) && !second.declared.reads_c && !second.declared.prepares);
  expect_product(pack, "released");
  const PlanInfo info =
      PackContext(pack).plan("released", dense_problem(Types::f32, 1, 1, 1)).info();
  EXPECT_EQ(std::tuple(info.workspace_bytes, info.registers, info.blocks_per_sm, info.occupancy),
            std::tuple(size_t{1}, 2, 6, 0.5));
}

TEST(Released, ItsKernelsCompileAndRunToday) {
  const Pack pack = beside_this_program("libreleased_source_pack.so");
  expect_product(pack, "released");
  expect_product(pack, "with_offer");
}

}  // namespace
}  // namespace gemm
