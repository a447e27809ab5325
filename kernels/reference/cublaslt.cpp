// cuBLASLt, with one configuration for each of the eight best algorithms that its heuristic names.
// From Blackwell on, f32_split also gets those of its FP32 emulation on tensor cores.
// An epilogue is offered both as cuBLASLt's own, where it has that one, and as a second kernel.
#include <cublasLt.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>

#include "reference/peer.hpp"
#include "reference/reference.hpp"

namespace gemm::reference {
namespace {

constexpr int most_heuristics = 8;

/// One way of asking cuBLASLt for the product.
struct Request {
  const char* config_prefix;
  cublasComputeType_t compute;
  size_t max_workspace_bytes;
};

/// It keeps three BF16 parts of each operand, for which the usual workspace is far too small.
constexpr Request emulation{"emulated", CUBLAS_COMPUTE_32F_EMULATED_16BFX9, size_t{1} << 30};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

/// All plans of a device share one handle, for good. It holds no state that a call changes.
cublasLtHandle_t handle_of(int device) {
  static std::mutex creating;
  static std::map<int, cublasLtHandle_t> handles;
  const std::lock_guard lock(creating);
  cublasLtHandle_t& handle = handles[device];
  if (handle == nullptr) check_cublas(cublasLtCreate(&handle), "cublasLtCreate");
  return handle;
}

template <class Setter, class Object, class Attribute, class Value>
void set(Setter setter, const Object& object, Attribute attribute, Value value) {
  check_cublas(setter(object.get(), attribute, static_cast<const void*>(&value), sizeof(value)),
               "describing a product");
}

Owned<cublasLtMatrixLayout_t> make_layout(const Storage& s) {
  cublasLtMatrixLayout_t raw = nullptr;
  check_cublas(cublasLtMatrixLayoutCreate(&raw, data_type(s.element), s.cols, s.rows, s.ld),
               "cublasLtMatrixLayoutCreate");
  Owned<cublasLtMatrixLayout_t> layout(raw, cublasLtMatrixLayoutDestroy);
  if (s.batch > 1) {
    const auto setter = cublasLtMatrixLayoutSetAttribute;
    set(setter, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(s.batch));
    set(setter, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{s.stride});
  }
  return layout;
}

/// Its bias goes by the rows of a column-major D, which are the columns of a row-major one.
std::optional<cublasLtEpilogue_t> own_epilogue(const Problem& p) {
  if (p.epilogue_on_rows) return std::nullopt;
  switch (p.epilogue) {
    case Epilogue::none:
    case Epilogue::out_of_place:
      return CUBLASLT_EPILOGUE_DEFAULT;
    case Epilogue::bias:
      return CUBLASLT_EPILOGUE_BIAS;
    case Epilogue::bias_relu:
      return CUBLASLT_EPILOGUE_RELU_BIAS;
    case Epilogue::bias_gelu:
      // Its tanh is an approximation, which is below the accuracy of these types.
      if (p.types == Types::f32 || p.types == Types::f32_split) break;
      return CUBLASLT_EPILOGUE_GELU_BIAS;
    case Epilogue::bias_silu:
    case Epilogue::swiglu:
      break;
  }
  return std::nullopt;
}

/// FP8's fast accumulation stays at its default, which is off.
Owned<cublasLtMatmulDesc_t> make_operation(const Problem& p, cublasComputeType_t compute) {
  const cudaDataType_t scalars = p.types == Types::f16_acc16 ? CUDA_R_16F : CUDA_R_32F;
  cublasLtMatmulDesc_t raw = nullptr;
  check_cublas(cublasLtMatmulDescCreate(&raw, compute, scalars), "cublasLtMatmulDescCreate");
  Owned<cublasLtMatmulDesc_t> matmul(raw, cublasLtMatmulDescDestroy);
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSA, operation(p.trans_b));
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSB, operation(p.trans_a));
  if (facts_of(p.epilogue).has_bias) {
    const auto setter = cublasLtMatmulDescSetAttribute;
    set(setter, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE,
        own_epilogue(p).value_or(CUBLASLT_EPILOGUE_DEFAULT));
    // The heuristic takes only the alignment from this address.
    set(setter, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<uintptr_t>(p.align_bias));
  }
  return matmul;
}

/// The parts of a split K may be added in C's type only where that is the accumulator's too.
uint32_t reduction_schemes(Types types) {
  const bool c_is_accumulator = output_element(types) == Element::f32 || types == Types::f16_acc16;
  return c_is_accumulator ? CUBLASLT_REDUCTION_SCHEME_MASK : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
}

Owned<cublasLtMatmulPreference_t> make_preference(const Problem& p, size_t workspace_bytes) {
  cublasLtMatmulPreference_t raw = nullptr;
  check_cublas(cublasLtMatmulPreferenceCreate(&raw), "cublasLtMatmulPreferenceCreate");
  Owned<cublasLtMatmulPreference_t> preference(raw, cublasLtMatmulPreferenceDestroy);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    set(cublasLtMatmulPreferenceSetAttribute, preference, attribute, value);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{workspace_bytes});
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reduction_schemes(p.types));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, static_cast<uint32_t>(p.align_b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, static_cast<uint32_t>(p.align_a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, static_cast<uint32_t>(p.align_c));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, static_cast<uint32_t>(p.d().alignment));
  return preference;
}

class Matmul {
 public:
  Matmul(const Problem& p, cublasComputeType_t compute, int device)
      : problem_(p),
        handle_(handle_of(device)),
        operation_(make_operation(p, compute)),
        a_(make_layout(p.a())),
        b_(make_layout(p.b())),
        c_(make_layout(p.c())),
        d_(make_layout(p.d())) {}

  std::vector<cublasLtMatmulHeuristicResult_t> heuristics(size_t max_workspace_bytes) const {
    std::vector<cublasLtMatmulHeuristicResult_t> results(most_heuristics);
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        handle_, operation_.get(), b_.get(), a_.get(), c_.get(), d_.get(),
        make_preference(problem_, max_workspace_bytes).get(), most_heuristics, results.data(),
        &count);
    // The problem is valid, so "invalid" is one more way of declining it.
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return {};
    check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
    results.resize(static_cast<size_t>(count));
    return results;
  }

  void run(const cublasLtMatmulAlgo_t& algorithm, size_t workspace_bytes, const Operands& o,
           const Queue& queue) const {
    if (facts_of(problem_.epilogue).has_bias)
      set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, o.bias);
    void* const d = problem_.has_d() ? o.d : o.c;
    // At beta = 0 there may be no C, and cuBLASLt is given D for it.
    const void* const c = o.c != nullptr ? o.c : d;
    const auto& c_layout = o.c != nullptr ? c_ : d_;
    const auto call = [&](auto alpha, auto beta) {
      check_cublas(cublasLtMatmul(handle_, operation_.get(), &alpha, o.b, b_.get(), o.a, a_.get(),
                                  &beta, c, c_layout.get(), d, d_.get(), &algorithm,
                                  queue.workspace, workspace_bytes, queue.stream),
                   "cublasLtMatmul");
    };
    if (problem_.types == Types::f16_acc16)
      return call(__float2half(o.alpha), __float2half(o.beta));
    call(o.alpha, o.beta);
  }

 private:
  Problem problem_;
  cublasLtHandle_t handle_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> a_, b_, c_, d_;
};

void add_candidates(Offer& offer, const Problem& p, const Device& device, const Request& request) {
  const auto matmul = std::make_shared<const Matmul>(p, request.compute, device.index);
  int count = 0;
  for (const auto& heuristic : matmul->heuristics(request.max_workspace_bytes)) {
    if (heuristic.state != CUBLAS_STATUS_SUCCESS) continue;
    const size_t bytes = std::max(peer_workspace_bytes, heuristic.workspaceSize);
    const auto run = [matmul, bytes, algorithm = heuristic.algo](const Operands& o,
                                                                 const Queue& queue) {
      matmul->run(algorithm, bytes, o, queue);
    };
    offer.candidates.push_back({request.config_prefix + std::to_string(count++), 0, bytes,
                                [run] { return Plan{run, {}}; }});
  }
}

Offer offer(const Problem& p, const Device& device) {
  if (p.batch > INT_MAX) return decline("cuBLASLt takes batches below 2^31");
  if (const std::string reason = precision_override(p.types); !reason.empty())
    return decline(reason);
  Offer result = decline("cuBLASLt has no algorithm for these types, transposes and alignments");
  if (own_epilogue(p)) {
    add_candidates(result, p, device, {"heuristic", compute_type(p.types), peer_workspace_bytes});
    if (p.types == Types::f32_split && device.capability >= 100)
      add_candidates(result, p, device, emulation);
  }
  if (!p.has_d()) return result;
  for (Candidate& candidate : then_epilogue(offer(product_of(p), device), p, device).candidates) {
    candidate.config.insert(0, "unfused_");
    result.candidates.push_back(std::move(candidate));
  }
  return result;
}

const ForAllTypes registration("cublaslt", Architectures::any_gpu(), offer);

}  // namespace
}  // namespace gemm::reference
