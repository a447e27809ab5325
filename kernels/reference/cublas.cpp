// cuBLAS as most programs call it: cublasGemmEx, or cublasHgemm for FP16 accumulation.
// Groups go to cublasGemmGroupedBatchedEx.
#include <algorithm>
#include <climits>
#include <map>
#include <mutex>
#include <vector>

#include "reference/groups.hpp"
#include "reference/peer.hpp"
#include "reference/reference.hpp"
#include "reference/staging.hpp"

namespace gemm::reference {
namespace {

/// A handle takes milliseconds to create, so all plans of a device share one, for good.
struct SharedHandle {
  cublasHandle_t handle = nullptr;
  std::mutex in_use;
};

SharedHandle& handle_of(int device) {
  static std::mutex creating;
  static std::map<int, SharedHandle> handles;
  const std::lock_guard lock(creating);
  SharedHandle& shared = handles[device];
  if (shared.handle == nullptr) {
    check_cublas(cublasCreate(&shared.handle), "cublasCreate");
    // By default cuBLAS may add the parts of a split K in 16 bits, which is not FP32 accumulation.
    check_cublas(cublasSetMathMode(shared.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                 "cublasSetMathMode");
  }
  return shared;
}

/// A problem in the terms of cuBLAS's 32-bit interface.
class Call {
 public:
  explicit Call(const Problem& p)
      : p_(p),
        op_a_(operation(p.trans_a)),
        op_b_(operation(p.trans_b)),
        m_(static_cast<int>(p.m)),
        n_(static_cast<int>(p.n)),
        k_(static_cast<int>(p.k)),
        lda_(static_cast<int>(p.lda)),
        ldb_(static_cast<int>(p.ldb)),
        ldc_(static_cast<int>(p.ldc)),
        batch_(static_cast<int>(p.batch)) {}

  void operator()(cublasHandle_t handle, const Operands& o, const Queue& queue) const {
    if (p_.groups != 0)
      return check_cublas(grouped(handle, o, queue), "cublasGemmGroupedBatchedEx");
    if (p_.types == Types::f16_acc16) return check_cublas(hgemm(handle, o), "cublasHgemm");
    check_cublas(gemm_ex(handle, o), "cublasGemmEx");
  }

 private:
  cublasStatus_t gemm_ex(cublasHandle_t handle, const Operands& o) const {
    const cudaDataType_t in = data_type(input_element(p_.types));
    const cudaDataType_t out = data_type(p_.output());
    const cublasComputeType_t compute = compute_type(p_.types);
    if (batch_ == 1) {
      return cublasGemmEx(handle, op_b_, op_a_, n_, m_, k_, &o.alpha, o.b, in, ldb_, o.a, in, lda_,
                          &o.beta, o.c, out, ldc_, compute, CUBLAS_GEMM_DEFAULT);
    }
    return cublasGemmStridedBatchedEx(handle, op_b_, op_a_, n_, m_, k_, &o.alpha, o.b, in, ldb_,
                                      p_.stride_b, o.a, in, lda_, p_.stride_a, &o.beta, o.c, out,
                                      ldc_, p_.stride_c, batch_, compute, CUBLAS_GEMM_DEFAULT);
  }

  /// Its lists of pointers follow cuBLAS's own workspace.
  cublasStatus_t grouped(cublasHandle_t handle, const Operands& o, const Queue& queue) const {
    const std::vector<Group> groups = groups_in(p_, o, queue.stream);
    const size_t count = groups.size();
    if (count == 0) return CUBLAS_STATUS_SUCCESS;
    std::vector<int> m, n;
    std::vector<const void*> pointers(3 * count);
    for (size_t i = 0; i < count; ++i) {
      const Part part = part_of(p_, o, groups[i]);
      m.push_back(static_cast<int>(part.problem.m));
      n.push_back(static_cast<int>(part.problem.n));
      pointers[i] = part.operands.a;
      pointers[count + i] = part.operands.b;
      pointers[2 * count + i] = part.operands.c;
    }
    void* const lists = static_cast<char*>(queue.workspace) + peer_workspace_bytes;
    put_pointers(pointers, lists, queue.stream);
    const auto list = [&](size_t which) { return static_cast<void**>(lists) + which * count; };
    const auto each = [&](auto value) { return std::vector(count, value); };
    const cudaDataType_t in = data_type(input_element(p_.types));
    return cublasGemmGroupedBatchedEx(
        handle, each(op_b_).data(), each(op_a_).data(), n.data(), m.data(), each(k_).data(),
        each(o.alpha).data(), list(1), in, each(ldb_).data(), list(0), in, each(lda_).data(),
        each(o.beta).data(), list(2), data_type(p_.output()), each(ldc_).data(),
        static_cast<int>(count), each(1).data(), compute_type(p_.types));
  }

  cublasStatus_t hgemm(cublasHandle_t handle, const Operands& o) const {
    const __half alpha = __float2half(o.alpha);
    const __half beta = __float2half(o.beta);
    const auto* a = static_cast<const __half*>(o.a);
    const auto* b = static_cast<const __half*>(o.b);
    auto* c = static_cast<__half*>(o.c);
    if (batch_ == 1) {
      return cublasHgemm(handle, op_b_, op_a_, n_, m_, k_, &alpha, b, ldb_, a, lda_, &beta, c,
                         ldc_);
    }
    return cublasHgemmStridedBatched(handle, op_b_, op_a_, n_, m_, k_, &alpha, b, ldb_, p_.stride_b,
                                     a, lda_, p_.stride_a, &beta, c, ldc_, p_.stride_c, batch_);
  }

  Problem p_;
  cublasOperation_t op_a_, op_b_;
  int m_, n_, k_, lda_, ldb_, ldc_, batch_;
};

Plan prepare(const Problem& p, int device) {
  return {[&shared = handle_of(device), call = Call(p)](const Operands& o, const Queue& queue) {
            const std::lock_guard lock(shared.in_use);
            // In this order: setting the stream discards the workspace.
            check_cublas(cublasSetStream(shared.handle, queue.stream), "cublasSetStream");
            check_cublas(cublasSetWorkspace(shared.handle, queue.workspace, peer_workspace_bytes),
                         "cublasSetWorkspace");
            call(shared.handle, o, queue);
          },
          {}};
}

Offer offer(const Problem& p, const Device& device) {
  if (p.has_d()) return then_epilogue(offer(product_of(p), device), p, device);
  if (p.types == Types::e4m3) return decline("cublasGemmEx takes no FP8; cublaslt does");
  if (!has_output(p)) return decline(lacks_output);
  if (std::max({p.m, p.n, p.k, p.lda, p.ldb, p.ldc, p.batch}) > INT_MAX) {
    return decline("cublasGemmEx takes sizes below 2^31");
  }
  if (p.groups != 0 && !cublas_takes_groups(p)) {
    return decline(
        "cublasGemmGroupedBatchedEx takes only aligned rows, FP32 sums, and an output of the "
        "inputs' type");
  }
  if (const std::string reason = precision_override(p.types); !reason.empty())
    return decline(reason);
  const auto plan = [p, index = device.index] { return prepare(p, index); };
  return {{Candidate{"default", 0, peer_workspace_bytes + 3 * p.groups * sizeof(void*), plan}}, {}};
}

const ForAllTypes registration("cublas", Architectures::any_gpu(), offer,
                               [](Types types) { return types <= Types::e4m3; });

}  // namespace
}  // namespace gemm::reference
