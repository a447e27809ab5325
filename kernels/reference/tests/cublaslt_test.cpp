// Which configurations the peer offers, with a cuBLASLt whose heuristic names one algorithm.
#include <cublasLt.h>
#include <gtest/gtest.h>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "device/tests/devices.hpp"

namespace {

constexpr size_t emulation_bytes = size_t{200} << 20;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasLtCreate(cublasLtHandle_t*) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t preference, int,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  uint64_t room = 0;
  size_t written = 0;
  cublasLtMatmulDescGetAttribute(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, &compute,
                                 sizeof compute, &written);
  cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room,
                                       sizeof room, &written);
  results->workspaceSize = compute == CUBLAS_COMPUTE_32F_EMULATED_16BFX9 ? emulation_bytes : 0;
  *count = results->workspaceSize <= room ? 1 : 0;
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gemm {
namespace {

std::string offered(Types types, const Device& device) {
  const Kernel& kernel = Registry::of_pack().find("cublaslt", types);
  std::string text;
  for (const Candidate& c :
       offer_of(kernel, dense_problem(types, 4096, 4096, 4096), device).candidates) {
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

}  // namespace
}  // namespace gemm
