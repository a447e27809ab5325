#include "reference/lt_matmul.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

// A program may load a later cuBLAS than it was built with, as it does beside PyTorch.
// NOLINTNEXTLINE(readability-redundant-declaration): only later headers have it.
extern "C" [[gnu::weak, gnu::visibility("default")]] cublasStatus_t
cublasLtGroupedMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, int count,
                                  const void* rows, const void* cols, const void* pitches);

namespace gemm::reference {
namespace {

constexpr int most_heuristics = 8;
/// The first of CUBLASLT_MATMUL_PREF_GROUPED_*: the mean K, and the mean rows and columns of D.
constexpr int first_grouped_preference = 13;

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

/// Of A, B or C: `which` is 0, 1 or 2.
Owned<cublasLtMatrixLayout_t> make_layout(Element element, const GroupLists& lists, int which) {
  const auto sizes = [&](int list) {
    return lists.sizes + int64_t{3 * which + list} * lists.count;
  };
  cublasLtMatrixLayout_t raw = nullptr;
  check_cublas(cublasLtGroupedMatrixLayoutCreate(&raw, data_type(element), lists.count, sizes(0),
                                                 sizes(1), sizes(2)),
               "cublasLtGroupedMatrixLayoutCreate");
  return {raw, cublasLtMatrixLayoutDestroy};
}

/// Beside an FP8 output, it wants a C of 16 bits, and so is given none.
Storage addend_of(const Problem& p) {
  Storage c = p.c();
  if (c.element == Element::e4m3) c.element = Element::bf16;
  return c;
}

int32_t scale_mode(Scales scales, const ScaleGrid& grid) {
  if (scales == Scales::tensor) return CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
  if (scales == Scales::row) return CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
  return grid.lines_log2 == 0 ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F
                              : CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F;
}

template <class Address>
void set_scales(const Owned<cublasLtMatmulDesc_t>& matmul, Address of_a, Address of_b) {
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, of_b);
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, of_a);
}

Owned<cublasLtMatmulDesc_t> make_operation(const Problem& p, cublasComputeType_t compute) {
  const cudaDataType_t scalars = compute == CUBLAS_COMPUTE_16F   ? CUDA_R_16F
                                 : compute == CUBLAS_COMPUTE_32I ? CUDA_R_32I
                                                                 : CUDA_R_32F;
  cublasLtMatmulDesc_t raw = nullptr;
  check_cublas(cublasLtMatmulDescCreate(&raw, compute, scalars), "cublasLtMatmulDescCreate");
  Owned<cublasLtMatmulDesc_t> matmul(raw, cublasLtMatmulDescDestroy);
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSA, operation(p.trans_b));
  set(cublasLtMatmulDescSetAttribute, matmul, CUBLASLT_MATMUL_DESC_TRANSB, operation(p.trans_a));
  const auto setter = cublasLtMatmulDescSetAttribute;
  if (p.groups != 0)
    set(setter, matmul, CUBLASLT_MATMUL_DESC_POINTER_MODE, int32_t{CUBLASLT_POINTER_MODE_DEVICE});
  if (p.fast_accum) set(setter, matmul, CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1});
  if (p.scales != Scales::none) {
    set(setter, matmul, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, scale_mode(p.scales, p.scale_b()));
    set(setter, matmul, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, scale_mode(p.scales, p.scale_a()));
    set_scales(matmul, uintptr_t{Problem::max_alignment}, uintptr_t{Problem::max_alignment});
  }
  if (facts_of(p.epilogue).has_bias) {
    set(setter, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE,
        own_epilogue(p).value_or(CUBLASLT_EPILOGUE_DEFAULT));
    // The heuristic takes only the alignment from this address.
    set(setter, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<uintptr_t>(p.align_bias));
  }
  return matmul;
}

/// The parts of a split K may be added in C's type only where that is the accumulator's too.
uint32_t reduction_schemes(const Problem& p) {
  const bool c_is_accumulator = size_of(p.output()) == 4 || p.types == Types::f16_acc16;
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
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reduction_schemes(p));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, static_cast<uint32_t>(p.align_b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, static_cast<uint32_t>(p.align_a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, static_cast<uint32_t>(p.align_c));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, static_cast<uint32_t>(p.d().alignment));
  if (p.groups != 0) {
    int attribute = first_grouped_preference;
    // They have 64 bits, though the header says 32.
    for (const int64_t mean : {p.k, p.n, (p.m + p.groups - 1) / p.groups})
      prefer(static_cast<cublasLtMatmulPreferenceAttributes_t>(attribute++), mean);
  }
  return preference;
}

}  // namespace

/// Its bias goes by the rows of a column-major D, which are the columns of a row-major one.
std::optional<cublasLtEpilogue_t> own_epilogue(const Problem& p) {
  if (p.epilogue_on_rows) return std::nullopt;
  // With FP8, its heuristic offers kernels that crash on a misaligned bias, and no bias is FP32.
  if (p.types == Types::e4m3 && facts_of(p.epilogue).has_bias &&
      (p.align_bias < 16 || p.output() == Element::f32))
    return std::nullopt;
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
    case Epilogue::bias_gelu_erf:
    case Epilogue::bias_silu:
    case Epilogue::swiglu:
      break;
  }
  return std::nullopt;
}

Matmul::Matmul(const Problem& p, cublasComputeType_t compute, int device)
    : problem_(p),
      handle_(handle_of(device)),
      operation_(make_operation(p, compute)),
      a_(make_layout(p.a())),
      b_(make_layout(p.b())),
      c_(make_layout(addend_of(p))),
      d_(make_layout(p.d())) {}

Matmul::Matmul(const Problem& p, const GroupLists& lists, int device)
    : problem_(p),
      handle_(handle_of(device)),
      operation_(make_operation(p, compute_type(p.types))),
      a_(make_layout(p.a().element, lists, 0)),
      b_(make_layout(p.b().element, lists, 1)),
      c_(make_layout(p.output(), lists, 2)),
      d_(make_layout(p.output(), lists, 2)) {}

bool Matmul::has_grouped_call() { return cublasLtGroupedMatrixLayoutCreate != nullptr; }

std::vector<cublasLtMatmulHeuristicResult_t> Matmul::heuristics(size_t max_workspace_bytes) const {
  std::vector<cublasLtMatmulHeuristicResult_t> results(most_heuristics);
  int count = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle_, operation_.get(), b_.get(), a_.get(), c_.get(),
                                     d_.get(), make_preference(problem_, max_workspace_bytes).get(),
                                     most_heuristics, results.data(), &count);
  // The problem is valid, so "invalid" is one more way of declining it.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return {};
  check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
  results.resize(static_cast<size_t>(count));
  const auto failed = [](const auto& result) { return result.state != CUBLAS_STATUS_SUCCESS; };
  results.erase(std::remove_if(results.begin(), results.end(), failed), results.end());
  return results;
}

void Matmul::run(const cublasLtMatmulAlgo_t& algorithm, size_t workspace_bytes, const Operands& o,
                 const Queue& queue) const {
  if (facts_of(problem_.epilogue).has_bias)
    set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, o.bias);
  if (problem_.scales != Scales::none) {
    if (problem_.scales != Scales::tensor &&
        std::min(alignment_of(o.scale_a), alignment_of(o.scale_b)) < 16)
      throw Error(GEMM_UNSUPPORTED, "cuBLASLt takes only scales that are aligned to 16 bytes");
    set_scales(operation_, o.scale_a, o.scale_b);
  }
  void* const d = problem_.has_d() ? o.d : o.c;
  // At beta = 0 there may be no C, and cuBLASLt is given D for it.
  const bool lacks_c = problem_.output() == Element::e4m3;
  if (lacks_c && o.beta != 0)
    throw Error(GEMM_UNSUPPORTED, "cuBLASLt takes an FP8 output only at beta = 0");
  const void* const c = lacks_c ? nullptr : o.c != nullptr ? o.c : d;
  const auto& c_layout = o.c != nullptr ? c_ : d_;
  const auto call = [&](auto alpha, auto beta) {
    check_cublas(cublasLtMatmul(handle_, operation_.get(), &alpha, o.b, b_.get(), o.a, a_.get(),
                                &beta, c, c_layout.get(), d, d_.get(), &algorithm, queue.workspace,
                                workspace_bytes, queue.stream),
                 "cublasLtMatmul");
  };
  if (problem_.types == Types::f16_acc16) return call(__float2half(o.alpha), __float2half(o.beta));
  if (problem_.types == Types::int8)
    return call(static_cast<int32_t>(o.alpha), static_cast<int32_t>(o.beta));
  call(o.alpha, o.beta);
}

void Matmul::run(const cublasLtMatmulAlgo_t& algorithm, const GroupLists& lists,
                 const Queue& queue) const {
  const auto list = [&](int64_t which) {
    return static_cast<void*>(lists.matrices + which * lists.count);
  };
  check_cublas(cublasLtMatmul(handle_, operation_.get(), lists.scalars, list(1), b_.get(), list(0),
                              a_.get(), lists.scalars + 1, list(2), c_.get(), list(2), d_.get(),
                              &algorithm, queue.workspace, peer_workspace_bytes, queue.stream),
               "cublasLtMatmul");
}

}  // namespace gemm::reference
