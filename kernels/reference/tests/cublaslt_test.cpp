// Which configurations the peer offers, with a cuBLASLt whose heuristic names one algorithm.
#include <cublasLt.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "device/tests/devices.hpp"
#include "reference/lt_grouped.hpp"

namespace {

constexpr size_t emulation_bytes = size_t{200} << 20;
std::map<int, int64_t> preferred;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasLtCreate(cublasLtHandle_t*) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  const auto room = static_cast<size_t>(preferred.at(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES));
  size_t written = 0;
  cublasLtMatmulDescGetAttribute(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, &compute,
                                 sizeof compute, &written);
  results->workspaceSize = compute == CUBLAS_COMPUTE_32F_EMULATED_16BFX9 ? emulation_bytes : 0;
  *count = results->workspaceSize <= room ? 1 : 0;
  return CUBLAS_STATUS_SUCCESS;
}

extern "C" cublasStatus_t cublasLtGroupedMatrixLayoutCreate(cublasLtMatrixLayout_t* layout,
                                                            cudaDataType type, int, const void*,
                                                            const void*, const void*) {
  return cublasLtMatrixLayoutCreate(layout, type, 1, 1, 1);
}

/// cuBLAS 13.1 would refuse those of groups.
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t size) {
  if (size == sizeof(int64_t)) preferred[attribute] = *static_cast<const int64_t*>(value);
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gemm {
namespace {

std::string offered(Types types, const Device& device, int64_t groups = 0) {
  const Kernel& kernel = Registry::of_pack().find("cublaslt", types);
  const Problem problem = with_groups(dense_problem(types, 4096, 2048, 1024), groups);
  std::string text;
  for (const Candidate& c : offer_of(kernel, problem, device).candidates) {
    text += c.config + " in " + std::to_string(c.workspace_bytes >> 20) + " MiB; ";
  }
  return text;
}

TEST(Peer, TriesFp32EmulationOnlyForF32SplitAndFromBlackwellOn) {
  EXPECT_EQ(offered(Types::f32_split, testing::b200()),
            "heuristic0 in 32 MiB; emulated0 in 200 MiB; ");
  EXPECT_EQ(offered(Types::f32, testing::b200()), "heuristic0 in 32 MiB; ");
  EXPECT_EQ(offered(Types::f32_split, testing::hopper_device()), "heuristic0 in 32 MiB; ");
}

TEST(Peer, OffersItsOwnGroupedCallIn16BitsBesideTheLoop) {
  EXPECT_EQ(offered(Types::bf16, testing::hopper_device(), 8),
            "loop0 in 32 MiB; grouped0 in 32 MiB; ");
  EXPECT_EQ(std::vector({preferred[13], preferred[14], preferred[15]}),
            std::vector<int64_t>({1024, 2048, 512}));
  EXPECT_EQ(offered(Types::f32, testing::hopper_device(), 8), "loop0 in 32 MiB; ");
}

TEST(Peer, ListsEachGroupThatHasRowsInColumnMajorTerms) {
  const Problem p = with_groups(dense_problem(Types::bf16, 10, 16, 24, false, true), 3);
  uint16_t a[10][24], b[3][16][24], c[10][16];
  const int32_t offsets[] = {3, 3, 10};
  std::vector<const void*> words =
      reference::list_groups(p, {a, b, c, 2, 0.5F}, reference::groups_in(p, offsets));
  const reference::GroupLists lists = reference::lists_at(const_cast<void**>(words.data()), 2);
  EXPECT_EQ(std::vector(lists.matrices, lists.matrices + 6),
            std::vector<void*>({a[0], a[3], b[0], b[2], c[0], c[3]}));
  EXPECT_EQ(std::vector(lists.sizes, lists.sizes + 18),
            std::vector({24, 24, 3, 7, 24, 24, 24, 24, 16, 16, 24, 24, 16, 16, 3, 7, 16, 16}));
  EXPECT_EQ(static_cast<const void*>(lists.scalars), static_cast<const void*>(&words.back()));
  float scalars[2];
  std::memcpy(scalars, lists.scalars, sizeof scalars);
  EXPECT_EQ(std::pair(scalars[0], scalars[1]), std::pair(2.0F, 0.5F));
}

}  // namespace
}  // namespace gemm
