// Which cases a selection gives, and how they are named.
#include "suites/cases.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "gemm/tuning.hpp"
#include "suites/source.hpp"
#include "suites/table.hpp"
#include "suites/tests/refusal.hpp"

namespace gemm::suites {
namespace {

using Names = std::vector<std::string>;

Catalog catalog() {
  Catalog all;
  for (const Types types : all_types) all.builtin.push_back({"auto", types});
  all.builtin.push_back({"a_second", Types::f32, Architectures::any_gpu(), 2});
  all.builtin.push_back({"z_first", Types::f32, Architectures::any_gpu(), 1});
  all.builtin.push_back({"cpu", Types::f32, Architectures::host(), 0, false, false, true});
  return all;
}

Names names(const Selection& selection, const Catalog& kernels = catalog()) {
  Names found;
  for (const Case& item : select_cases(selection, kernels)) found.push_back(name_of(item));
  return found;
}

Selection f32_shapes(Names shapes) {
  Selection selection;
  selection.shapes = std::move(shapes);
  selection.types = {"f32"};
  return selection;
}

Selection suite(const std::string& name) {
  Selection selection;
  selection.suites = {name};
  return selection;
}

TEST(Cases, WhatAShapeLeavesOpenFollowsTheKernelsDeclarations) {
  Catalog kernels;
  kernels.loaded = {{"adds"}, {"blas"}, {"linear"}};
  kernels.loaded[0].declared.scalars = Scalars::accumulates;
  kernels.loaded[1].declared.column_major = true;
  kernels.loaded[1].declared.transposes = {"tn"};
  kernels.loaded[2].declared.transposes = {"nt", "tt"};
  EXPECT_EQ(
      names(f32_shapes({"4x2x8"}), kernels),
      (Names{"f32/adds/nn/4x2x8/beta:1", "f32/linear/nt/4x2x8", "f32/blas/tn/4x2x8/layout:col"}));
  // The row-major nt is the column-major tn.
  EXPECT_EQ(names(f32_shapes({"4x2x8/transposes:nt/beta:0"}), kernels),
            (Names{"f32/adds/nt/4x2x8", "f32/blas/nt/4x2x8", "f32/linear/nt/4x2x8"}));
}

TEST(Cases, TheFusedSuiteSurvivesExport) {
  const std::vector<Case> cases = select_cases(suite("fused"), catalog());
  const std::vector<Shape> again = parse_table(to_csv(cases), "file", {});
  ASSERT_GE(cases.size(), 12U);
  ASSERT_EQ(again.size(), cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_TRUE(cases[i].problem.has_d() && cases[i].problem.types == Types::bf16);
    EXPECT_EQ(problem_of(again[i], *again[i].types, *again[i].transposes), cases[i].problem);
  }
}

TEST(Cases, ScalesAndGroupsSurviveExportAndReadBackFromTheirNames) {
  for (const char* name : {"scaled", "moe", "coverage"}) {
    const std::vector<Case> cases = select_cases(suite(name), catalog());
    const std::vector<Shape> printed = parse_table(to_csv(cases), "printed");
    ASSERT_EQ(printed.size(), cases.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      const Problem& p = cases[i].problem;
      EXPECT_EQ(problem_of(printed[i], *printed[i].types, *printed[i].transposes), p);
      EXPECT_EQ(printed[i].routing, cases[i].routing);
      const Selection alone{
          {}, {shape_of(cases[i])}, {std::string(to_string(p.types))}, {transposes_of(p)}, {}, {},
          {}};
      EXPECT_EQ(names(alone), Names{name_of(cases[i])});
    }
  }
}

TEST(Cases, ScalesImplyFp8AndOneGroupIsAPlainProduct) {
  Selection selection;
  selection.shapes = {"8/scales:RowWise/accum:fast", "8/scales:per_tensor/groups:1",
                      "8/scales:block/groups:4/routing:even/layout:col"};
  EXPECT_EQ(names(selection),
            (Names{"e4m3/auto/nt/8x8x8/scales:row/accum:fast", "e4m3/auto/nt/8x8x8/scales:tensor",
                   "e4m3/auto/nt/8x8x8/layout:col/scales:block/groups:4/routing:even"}));
}

TEST(Cases, AnotherKindOfRoutingMattersOnlyBesideGroups) {
  std::vector<std::string> warnings;
  EXPECT_EQ(parse_table("m,n,k,routing\n8,4,2,top2", "file", collect(warnings)).size(), 1U);
  EXPECT_PRED2(mentions, warnings.at(0), "routing");
  EXPECT_PRED2(mentions,
               refusal_of([] { parse_table("m,n,k,routing,groups\n8,4,2,top2,4", "file"); }),
               "file:2: routing is \"top2\"");
}

TEST(Cases, AKernelsUsualFeaturesNeverSpoilAShape) {
  Catalog kernels;
  kernels.loaded = {{"biased", Types::e4m3}, {"blocks", Types::e4m3}, {"experts", Types::e4m3}};
  kernels.loaded[0].declared.epilogues = {Epilogue::bias};
  kernels.loaded[1].declared.scales = {Scales::block};
  kernels.loaded[2].declared.groups = Takes::only;
  Selection selection;
  selection.shapes = {"8"};
  EXPECT_EQ(names(selection, kernels),
            (Names{"e4m3/biased/nt/8x8x8/epilogue:bias", "e4m3/blocks/nt/8x8x8/scales:block",
                   "e4m3/experts/nt/8x8x8/groups:8"}));
  selection.shapes = {"8/accum:fast/groups:2", "8/batch:2", "8/epilogue:bias", "3000000000x1x1"};
  EXPECT_EQ(names(selection, kernels).size(), 12U);
  // As --print-suite writes it.
  selection.shapes = {"8/stride_b:0"};
  EXPECT_EQ(names(selection, kernels).back(), "e4m3/experts/nt/8x8x8/groups:8");
}

TEST(Cases, GroupsFollowAKernelsMultipleWhereMAllowsIt) {
  Catalog kernels;
  kernels.loaded = {{"tiles"}};
  kernels.loaded[0].declared.groups = Takes::also;
  kernels.loaded[0].declared.group_multiple = 16;
  const Selection selection = f32_shapes(
      {"64x8x8", "64x8x8/groups:2", "64x8x8/groups:2/group_multiple:32", "65x8x8/groups:2"});
  const Names expected = {"f32/tiles/nn/64x8x8", "f32/tiles/nn/64x8x8/groups:2/group_multiple:16",
                          "f32/tiles/nn/64x8x8/groups:2/group_multiple:32",
                          "f32/tiles/nn/65x8x8/groups:2"};
  EXPECT_EQ(names(selection, kernels), expected);
  const std::vector<Shape> saved = parse_table(to_csv(select_cases(selection, kernels)), "file");
  EXPECT_EQ(saved.at(1).group_multiple, 16);
}

TEST(Cases, TheTrainingSuiteHasBothGradientsOfEachLayer) {
  std::set<std::string> expected, found;
  for (const Case& item : select_cases(suite("training"), catalog())) {
    const Problem& p = item.problem;
    if (!p.adds_c) {
      expected.insert(to_string(dense_problem(Types::bf16, p.m, p.k, p.n)));
      expected.insert(to_string(dense_problem(Types::bf16, p.n, p.k, p.m, true, false)));
    } else {
      found.insert(to_string(p));
    }
  }
  EXPECT_EQ(found.size(), 24U);
  EXPECT_EQ(found, expected);
}

TEST(Cases, TheLadderRunsRungsInOrderAndHostKernelsSmall) {
  EXPECT_EQ(names(suite("ladder")),
            (Names{"f32/cpu/nn/128x128x128", "f32/z_first/nn/1024x1024x1024",
                   "f32/a_second/nn/1024x1024x1024", "f32/z_first/nn/4096x4096x4096",
                   "f32/a_second/nn/4096x4096x4096"}));
}

TEST(Cases, TheStandardSuiteHasFifteenShapesInEachUsualLayout) {
  std::map<std::string, int> counts;
  for (const std::string& name : names(suite("standard")))
    ++counts[name.substr(0, name.rfind('/'))];
  Names groups;
  for (const auto& [group, count] : counts) {
    groups.push_back(group);
    EXPECT_EQ(count, 15) << group;
  }
  EXPECT_EQ(groups, (Names{"bf16/auto/nn", "bf16/auto/nt", "e4m3/auto/nt", "f16/auto/nn",
                           "f16/auto/nt", "f32/auto/nn", "f32_split/auto/nn", "tf32/auto/nn"}));
}

TEST(Cases, CasesOfOneProblemAreNeighboursAcrossSuites) {
  std::set<std::string> finished;
  std::string current;
  for (const Case& item : select_cases({}, catalog())) {
    const std::string problem = to_string(item.problem);
    if (problem != current) finished.insert(current);
    EXPECT_EQ(finished.count(problem), 0U) << problem;
    current = problem;
  }
  EXPECT_GT(finished.size(), 100U);
}

TEST(Cases, TheDefaultRunGivesCoverageToAutoAlone) {
  Catalog kernels = catalog();
  kernels.loaded = {{"mine", Types::bf16}};
  const auto added_by_coverage = [&](Selection selection) {
    const size_t without = names(selection, kernels).size();
    selection.with_coverage = true;
    return names(selection, kernels).size() - without;
  };
  EXPECT_EQ(added_by_coverage({}), read_suite("coverage").size());
  EXPECT_EQ(added_by_coverage(suite("standard")), 0U);
  Selection loaded;
  loaded.kernels = {"loaded"};
  EXPECT_EQ(added_by_coverage(loaded), 0U);
}

TEST(Cases, NoShippedTableHoldsAShapeThatTestsTheCostModels) {
  std::set<std::string> tuned;
  for (const auto& folder : std::filesystem::directory_iterator(BASELINES_FOLDER)) {
    const std::filesystem::path table = folder.path() / "tuning.tsv";
    if (!exists(table)) continue;
    for (const auto& [key, entry] : read_tuning_table(table).entries) tuned.insert(key.first);
  }
  const auto tuned_in = [&](const std::string& name) {
    const std::vector<Case> cases = select_cases(suite(name), catalog());
    return std::count_if(cases.begin(), cases.end(), [&](const Case& item) {
      // A product that adds C may take the entry of the one that does not.
      return !item.problem.has_d() &&
             tuned.count(tuning_key(item.problem)) + tuned.count(to_string(item.problem)) > 0;
    });
  };
  EXPECT_GT(tuned_in("standard"), 0);
  EXPECT_EQ(tuned_in("coverage"), 0);
  EXPECT_EQ(tuned_in("random"), 0);
}

TEST(Cases, EveryBuiltInSuiteGivesCases) {
  for (const auto& entry : builtin_suites()) EXPECT_FALSE(names(suite(entry.first)).empty());
  EXPECT_EQ(names(suite("attention")).front(), "f32/auto/nn/128x64x128/batch:384");
  EXPECT_EQ(names(suite("llm")).front(), "bf16/auto/nt/1x6144x4096");
  EXPECT_EQ(read_suite("random").size(), 30U);
}

TEST(Cases, RangesDoubleOrStepAndRepeatsAreDropped) {
  EXPECT_EQ(names(f32_shapes({"8..20", "1..6+2x4X5", "8x8x8"})),
            (Names{"f32/auto/nn/8x8x8", "f32/auto/nn/16x16x16", "f32/auto/nn/1x4x5",
                   "f32/auto/nn/3x4x5", "f32/auto/nn/5x4x5"}));
}

TEST(Cases, ANameReadsBackAsItsOwnShape) {
  for (const std::string shape : {"8x4x2/ldb:16/batch:3/stride_a:0/alpha:0.1/beta:-1.5",
                                  "8x4x2/layout:col/lda:9", "8x4x2/beta:1e-07"}) {
    EXPECT_EQ(shape_of(select_cases(f32_shapes({shape}), catalog()).at(0)), shape);
  }
}

TEST(Cases, APrintedSuiteReadsBackWithItsLabels) {
  std::vector<Case> cases = select_cases(f32_shapes({"8x4x2/ldb:16/batch:3/beta:0.5"}), catalog());
  cases[0].label = "up, \"fused\"; #1";
  const Shape shape = parse_table(to_csv(cases), "printed").at(0);
  EXPECT_EQ(problem_of(shape, *shape.types, *shape.transposes), cases[0].problem);
  EXPECT_EQ(shape.beta, 0.5F);
  EXPECT_EQ(shape.label, cases[0].label);
}

TEST(Cases, LoadedKernelsRunByDefaultOrAlone) {
  Catalog kernels = catalog();
  kernels.loaded.push_back({"mine", Types::f32});
  Selection selection = f32_shapes({"8"});
  EXPECT_EQ(names(selection, kernels), (Names{"f32/auto/nn/8x8x8", "f32/mine/nn/8x8x8"}));
  selection.kernels = {"loaded"};
  selection.transposes = {"TN"};
  EXPECT_EQ(names(selection, kernels), (Names{"f32/mine/tn/8x8x8"}));
}

TEST(Cases, BadSelectionsNameTheCause) {
  const auto refusal = [](const Selection& s) { return refusal_of([&] { names(s); }); };
  for (const auto& [shape, cause] : std::map<std::string, std::string>{
           {"8x8", "write MxNxK"},
           {"8x0x8", "N is \"0\", but must be at least 1"},
           {"8x8x4O96", "K is \"4O96\", not a whole number"},
           {"16..8", "must be at least 16"},
           {"1..999999999+1", "over 10000 shapes"},
           {"1..99+1x1..99+1x1..99+1", "over 10000 shapes"},
           {"8/lda:4", "lda is 4, but must be at least 8"},
           {"8/alpha:0", "alpha is 0"},
           {"8/beta:nan", "not a finite number"},
           {"8/post_op:add", "\"post_op\" is \"add\", which is not read"},
           {"8/epilogue:gelu", "not one of none, bias, bias_relu"},
           {"8x9x8/epilogue:swiglu", "n is 9, but swiglu needs an even number"},
           {"8/scales:column", "not one of none, tensor, row, block"},
           {"8/scales:row/types:f32", "row scales are for e4m3, int8, e5m2 only"},
           {"8/accum:fast/types:f32", "fast accumulation is for e4m3, e5m2 only"},
           {"8/weights:int4/types:f32", "int4 weights are for f16, bf16, f16_acc16 only"},
           {"8/weights:int3", "not one of none, int4, uint4"},
           {"8/out:int8", "not one of own, f32, f16, bf16, e4m3"},
           {"8/weight_group:64", "no integer weights"},
           {"8/scaling:rowwise", "give \"scales\" instead"},
           {"8/num_groups:4", "with the total as M"},
           {"8/groups:65537", "over the limit of 65536"},
           {"8/groups:eight", "groups is \"eight\", not a whole number"},
           {"8/groups:2/batch:2", "cannot be a batch too"},
           {"8/groups:2/epilogue:bias", "takes no bias"},
           {"8/routing:skewed", "no groups"},
           {"8/group_multiple:4", "no groups"},
           {"8/groups:2/group_multiple:0", "must be at least 1"},
           {"8/groups:2/group_multiple:3", "m is 8, but every group's rows"},
           {"8/groups:2/routing:broken", "not one of uneven, even, skewed"},
           {"8/gamma:1", "not a key and value"},
           {"99999999999/batch:2", "too large"}}) {
    EXPECT_PRED2(mentions, refusal(f32_shapes({shape})), cause);
  }
  Selection typo;
  typo.kernels = {"z_frist"};
  EXPECT_PRED2(mentions, refusal(typo), "the nearest names are z_first");
  EXPECT_PRED2(mentions, refusal(suite("standrad")), "the built-in suites are attention, coverage");
}

}  // namespace
}  // namespace gemm::suites
