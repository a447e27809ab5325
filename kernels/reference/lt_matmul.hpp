// One row-major product in cuBLASLt's terms.
#pragma once

#include <cublasLt.h>

#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "reference/peer.hpp"

namespace gemm::reference {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

/// Nothing if cuBLASLt lacks the problem's epilogue.
std::optional<cublasLtEpilogue_t> own_epilogue(const Problem& p);

/// What a grouped call reads on the device, with an entry for each group in every list.
struct GroupLists {
  int count;
  void** matrices;       // A's list, then B's and C's
  const int32_t* sizes;  // for each of those: the lists of its columns, rows and pitch
  const float* scalars;  // alpha and beta
};

class Matmul {
 public:
  /// It has no groups, and any scales lie in their usual layout.
  Matmul(const Problem& p, cublasComputeType_t compute, int device);
  /// With groups, if it has_grouped_call(). It has neither scales nor an epilogue.
  Matmul(const Problem& p, const GroupLists& lists, int device);

  static bool has_grouped_call();

  /// The best first, and none if it declines the product.
  std::vector<cublasLtMatmulHeuristicResult_t> heuristics(size_t max_workspace_bytes) const;

  void run(const cublasLtMatmulAlgo_t& algorithm, size_t workspace_bytes, const Operands& o,
           const Queue& queue) const;
  void run(const cublasLtMatmulAlgo_t& algorithm, const GroupLists& lists,
           const Queue& queue) const;

 private:
  Problem problem_;
  cublasLtHandle_t handle_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> a_, b_, c_, d_;
};

}  // namespace gemm::reference
