// What crosses the pack ABI arrives as it was sent.
#include "core/pack_types.hpp"

#include <gtest/gtest.h>

#include <random>

#include "gemm/error.hpp"

namespace gemm {
namespace {

TEST(PackAbi, EveryProblemArrivesWhole) {
  std::mt19937 random(1);
  const auto among = [&](const auto& all) { return all[random() % all.size()]; };
  const auto coin = [&] { return random() % 2 == 0; };
  int valid = 0;
  for (int i = 0; i < 20'000; ++i) {
    Problem p = dense_problem(among(all_types), 6, 130, 260, coin(), coin(), coin() ? 3 : 1);
    if (coin()) p = as_column_major(p);
    p.lda += 1, p.ldb += 2, p.ldc += 3, p.stride_c *= 2, p.align_b = 8, p.adds_c = coin();
    p = with_features(p, {among(all_epilogues).epilogue, coin() ? among(all_scales) : Scales::none,
                          i % 7 == 0, i % 5 == 0 ? 4 : 0, i % 5 == 0 ? 2 : 1, among(all_outputs),
                          coin() ? among(all_weights) : Weights::none, among(all_weight_groups)});
    if (coin()) p = as_row_major(p);
    if (!is_valid(p)) continue;
    ++valid;
    ASSERT_TRUE(from_abi(*AbiProblem(p).get()) == p) << to_string(p);
  }
  EXPECT_GT(valid, 1000);
}

TEST(PackAbi, AnUnknownAttributeIsDeclinedAndNotIgnored) {
  const AbiProblem known(dense_problem(Types::f32, 1, 1, 1));
  gemm_pack_problem problem = *known.get();
  const gemm_pack_attribute later{"sparsity", 2};
  problem.attributes = &later;
  problem.attribute_count = 1;
  EXPECT_THROW(from_abi(problem), Error);
}

TEST(PackAbi, ListsOfDeclarationsKeepTheirOrder) {
  KernelInfo sent{"mine", Types::bf16, Architectures::hopper()};
  sent.declared.transposes = {"tn", "nt"};
  sent.declared.weights = {Weights::uint4, Weights::none};
  sent.declared.weight_groups = {per_channel, 32};
  sent.declared.multiples = {1, 64, 128};
  const KernelInfo got = from_abi(AbiKernels({sent}).get().front());
  EXPECT_EQ(got.declared.transposes, sent.declared.transposes);
  EXPECT_EQ(got.declared.multiples, sent.declared.multiples);
  EXPECT_EQ(got.declared.weights, sent.declared.weights);
  EXPECT_EQ(got.declared.weight_groups, sent.declared.weight_groups);
}

}  // namespace
}  // namespace gemm
