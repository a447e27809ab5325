// The C API of gemm.h, which libgemm.so exports beside its pack entry.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <tuple>

#include "core/boundary.hpp"
#include "core/execution.hpp"
#include "weights/packing.hpp"

namespace {

bool is_second(int value, int first, int second, gemm_status status, const char* name) {
  if (value == first || value == second) return value == second;
  throw gemm::Error(status, std::string(name) + " is " + std::to_string(value) + ", not " +
                                std::to_string(first) + " or " + std::to_string(second));
}

/// What an older caller lacks is 0. What a newer one adds must be 0 too, or it would be ignored.
gemm_call whole_call(const gemm_call* pointer) {
  constexpr size_t first_size = offsetof(gemm_call, stride_d) + sizeof(int64_t), most_size = 4096;
  if (pointer == nullptr || pointer->size < first_size || pointer->size > most_size) {
    throw gemm::Error(GEMM_BAD_CALL,
                      "call is null or its size is wrong; start from gemm_default_call()");
  }
  const gemm_call& given = *pointer;
  gemm_call known;
  std::memset(&known, 0, sizeof known);
  std::memcpy(&known, &given, std::min(given.size, sizeof known));
  const auto* bytes = reinterpret_cast<const char*>(&given);
  for (size_t i = sizeof known; i < given.size; ++i) {
    if (bytes[i] != 0)
      throw gemm::Error(GEMM_UNSUPPORTED, "call sets a field that this version lacks");
  }
  return known;
}

/// Packed weights are described as a tuning table has them: dense.
gemm::Problem with_packed_weights(gemm::Problem p) {
  const bool differ = p.groups != 0 || p.stride_b != 0 || p.scale_b_steps.matrix != 0;
  p.packed = true;
  p.trans_b = !p.column_major;
  p.ldb = std::max<int64_t>(1, p.b().cols);
  if (__builtin_mul_overflow(differ ? p.n : 0, p.ldb, &p.stride_b)) p.stride_b = INT64_MAX;
  p.align_b = gemm::Problem::max_alignment;
  p.scale_b_steps = with_scales(p, p.scales).scale_b_steps;
  return p;
}

/// Without its epilogue.
gemm::Problem plain_problem(const gemm_call& call) {
  gemm::Problem p{static_cast<gemm::Types>(call.types),
                  is_second(call.layout, GEMM_ROW_MAJOR, GEMM_COL_MAJOR, GEMM_BAD_LAYOUT, "layout"),
                  is_second(call.trans_a, GEMM_NO_TRANS, GEMM_TRANS, GEMM_BAD_TRANS_A, "trans_a"),
                  is_second(call.trans_b, GEMM_NO_TRANS, GEMM_TRANS, GEMM_BAD_TRANS_B, "trans_b"),
                  call.m,
                  call.n,
                  call.k,
                  call.lda,
                  call.ldb,
                  call.ldc,
                  call.batch,
                  call.stride_a,
                  call.stride_b,
                  call.stride_c,
                  gemm::alignment_of(call.a),
                  gemm::alignment_of(call.b),
                  gemm::alignment_of(call.c)};
  p.scales = static_cast<gemm::Scales>(call.scales);
  p.scale_a_steps = {call.scale_a.line_step, call.scale_a.k_step, call.scale_a.stride};
  p.scale_b_steps = {call.scale_b.line_step, call.scale_b.k_step, call.scale_b.stride};
  p.fast_accum = call.fast_accum != 0;
  p.groups = call.groups;
  p.weights = static_cast<gemm::Weights>(call.weights);
  if (call.weight_group != 0) p.weight_group = call.weight_group;
  if (call.packed_weights != nullptr) p = with_packed_weights(p);
  return with_out(p, static_cast<gemm::OutputType>(call.out));
}

/// The product of one row with the call's B, which is not packed yet.
gemm::Problem packing_problem(gemm_call call) {
  call.a = call.c = nullptr;
  call.packed_weights = nullptr;
  call.trans_a = GEMM_NO_TRANS;
  call.m = 1;
  call.lda = std::max<int64_t>(1, call.k);
  call.stride_c = call.ldc = std::max<int64_t>(1, call.n);
  call.stride_a = 0;
  gemm::Problem p = plain_problem(call);
  p.packed = true;
  validate(p);
  return p;
}

gemm::Operands operands_of(const gemm_call& call) {
  return {call.a,
          call.b,
          call.c,
          call.alpha,
          call.beta,
          call.bias,
          call.d,
          call.scale_a.data,
          call.scale_b.data,
          call.offsets,
          nullptr,
          call.block_scale_a,
          call.block_scale_b,
          call.zero_points,
          const_cast<void*>(call.packed_weights)};
}

/// An operand that would be ignored shows that a field was forgotten.
void refuse_unused(const gemm_call& call, const gemm::Problem& p) {
  if (call.bias != nullptr && !facts_of(static_cast<gemm::Epilogue>(call.epilogue)).has_bias)
    throw gemm::Error(GEMM_BAD_BIAS, "bias is given, but the epilogue has none");
  const gemm::Format a = p.format_a(), b = p.format_b();
  if ((a.scales == gemm::Scales::none && call.scale_a.data != nullptr) ||
      (b.scales == gemm::Scales::none && call.scale_b.data != nullptr))
    throw gemm::Error(GEMM_BAD_SCALES, "scale_a or scale_b is given, but scales is none");
  if (a.block == 0 && call.block_scale_a != nullptr)
    throw gemm::Error(GEMM_BAD_BLOCK_SCALE_A, "block_scale_a is given, but A's format has none");
  if (b.block == 0 && call.block_scale_b != nullptr)
    throw gemm::Error(GEMM_BAD_BLOCK_SCALE_B, "block_scale_b is given, but B's format has none");
  if (!b.has_zero_points && call.zero_points != nullptr)
    throw gemm::Error(GEMM_BAD_ZERO_POINTS, "zero_points is given, but B's format has none");
  if (call.groups == 0 && call.offsets != nullptr)
    throw gemm::Error(GEMM_BAD_GROUPS, "offsets is given, but groups is 0");
}

/// For a call with an epilogue or a D.
void run_fused(gemm::Context& context, const char* kernel, gemm_call call, gemm::Problem p) {
  using gemm::Epilogue;
  const Epilogue epilogue = call.epilogue == GEMM_EPILOGUE_NONE
                                ? Epilogue::out_of_place
                                : static_cast<Epilogue>(call.epilogue);
  const bool gated = facts_of(epilogue).gated;
  const bool has_own_d = call.d != nullptr;
  if (!has_own_d) {
    if (gated && call.c != nullptr)
      throw gemm::Error(GEMM_BAD_D, "d is null, but this epilogue cannot write over C");
    if (!gated)
      std::tie(call.d, call.ldd, call.stride_d) = std::tie(call.c, call.ldc, call.stride_c);
  }
  if (call.beta == 0 && (gated || has_own_d)) {
    // C is not read, so it is described as a tuning table has it: dense.
    call.c = nullptr;
    p.ldc = std::max<int64_t>(1, p.c().cols);
    if (p.batch > 1 && __builtin_mul_overflow(p.c().rows, p.ldc, &p.stride_c))
      p.stride_c = INT64_MAX;
    p.align_c = gemm::Problem::max_alignment;
  }
  p.epilogue = epilogue;
  p.ldd = call.ldd;
  p.stride_d = call.stride_d;
  p.align_d = gemm::alignment_of(call.d);
  p.align_bias = gemm::alignment_of(call.bias);
  context.run(kernel, p, operands_of(call), call.stream);
}

}  // namespace

gemm_status gemm_create(gemm_context** context) { return gemm_pack_entry()->create(context); }

void gemm_destroy(gemm_context* context) { gemm_pack_entry()->destroy(context); }

gemm_status gemm_set_workspace_limit(gemm_context* context, size_t bytes) {
  return gemm_pack_entry()->set_workspace_limit(context, bytes);
}

gemm_status gemm_load_tuning(gemm_context* context, const char* path) {
  return gemm_pack_entry()->load_tuning(context, path);
}

const char* gemm_last_error() { return gemm_pack_entry()->last_error(); }

const char* gemm_version() { return gemm_pack_entry()->version; }

gemm_status gemm_run(gemm_context* context, const char* kernel, gemm_types types,
                     gemm_layout layout, gemm_transpose trans_a, gemm_transpose trans_b, int64_t m,
                     int64_t n, int64_t k, float alpha, const void* a, int64_t lda, const void* b,
                     int64_t ldb, float beta, void* c, int64_t ldc, cudaStream_t stream) {
  return gemm_run_batched(context, kernel, types, layout, trans_a, trans_b, m, n, k, alpha, a, lda,
                          0, b, ldb, 0, beta, c, ldc, 0, 1, stream);
}

gemm_status gemm_run_batched(gemm_context* context, const char* kernel, gemm_types types,
                             gemm_layout layout, gemm_transpose trans_a, gemm_transpose trans_b,
                             int64_t m, int64_t n, int64_t k, float alpha, const void* a,
                             int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                             int64_t stride_b, float beta, void* c, int64_t ldc, int64_t stride_c,
                             int64_t batch, cudaStream_t stream) {
  gemm_call call = gemm_default_call();
  std::tie(call.kernel, call.types, call.layout) = std::tie(kernel, types, layout);
  std::tie(call.trans_a, call.trans_b) = std::tie(trans_a, trans_b);
  std::tie(call.m, call.n, call.k, call.batch) = std::tie(m, n, k, batch);
  std::tie(call.alpha, call.beta, call.stream) = std::tie(alpha, beta, stream);
  std::tie(call.a, call.lda, call.stride_a) = std::tie(a, lda, stride_a);
  std::tie(call.b, call.ldb, call.stride_b) = std::tie(b, ldb, stride_b);
  std::tie(call.c, call.ldc, call.stride_c) = std::tie(c, ldc, stride_c);
  return gemm_run_ex(context, &call);
}

gemm_status gemm_run_ex(gemm_context* context, const gemm_call* given) {
  return gemm::guarded([&] {
    gemm::Context& checked = gemm::checked(context);
    const gemm_call call = whole_call(given);
    const char* kernel = call.kernel == nullptr ? "auto" : call.kernel;
    if (static_cast<gemm::Epilogue>(call.epilogue) == gemm::Epilogue::out_of_place) {
      throw gemm::Error(GEMM_BAD_EPILOGUE, "epilogue is not a gemm_epilogue value");
    }
    const gemm::Problem problem = plain_problem(call);
    refuse_unused(call, problem);
    if (call.epilogue != GEMM_EPILOGUE_NONE || call.d != nullptr)
      return run_fused(checked, kernel, call, problem);
    checked.run(kernel, problem, operands_of(call), call.stream);
  });
}

gemm_status gemm_packed_weights_size(const gemm_call* call, size_t* bytes) {
  return gemm::guarded([&] {
    if (bytes == nullptr) throw gemm::Error(GEMM_BAD_CALL, "bytes is null");
    *bytes = static_cast<size_t>(packing_problem(whole_call(call)).packed_weights().span());
  });
}

gemm_status gemm_pack_weights(const gemm_call* given, void* packed) {
  return gemm::guarded([&] {
    const gemm_call call = whole_call(given);
    const gemm::Problem problem = packing_problem(call);
    refuse_unused(call, problem);
    if (!has_product(problem)) return;
    gemm::Operands operands = operands_of(call);
    operands.packed_weights = packed;
    check_for_packing(problem, operands);
    gemm::weights::pack(problem, operands, false, call.stream);
  });
}

const char* gemm_status_name(gemm_status status) {
#define GEMM_NAME(value) \
  case value:            \
    return #value
  switch (status) {
    GEMM_NAME(GEMM_SUCCESS);
    GEMM_NAME(GEMM_BAD_CONTEXT);
    GEMM_NAME(GEMM_BAD_KERNEL);
    GEMM_NAME(GEMM_BAD_TYPES);
    GEMM_NAME(GEMM_BAD_LAYOUT);
    GEMM_NAME(GEMM_BAD_TRANS_A);
    GEMM_NAME(GEMM_BAD_TRANS_B);
    GEMM_NAME(GEMM_BAD_M);
    GEMM_NAME(GEMM_BAD_N);
    GEMM_NAME(GEMM_BAD_K);
    GEMM_NAME(GEMM_BAD_A);
    GEMM_NAME(GEMM_BAD_LDA);
    GEMM_NAME(GEMM_BAD_B);
    GEMM_NAME(GEMM_BAD_LDB);
    GEMM_NAME(GEMM_BAD_C);
    GEMM_NAME(GEMM_BAD_LDC);
    GEMM_NAME(GEMM_BAD_BATCH);
    GEMM_NAME(GEMM_BAD_STRIDE_A);
    GEMM_NAME(GEMM_BAD_STRIDE_B);
    GEMM_NAME(GEMM_BAD_STRIDE_C);
    GEMM_NAME(GEMM_BAD_CONFIG);
    GEMM_NAME(GEMM_BAD_TUNING_TABLE);
    GEMM_NAME(GEMM_BAD_CALL);
    GEMM_NAME(GEMM_BAD_EPILOGUE);
    GEMM_NAME(GEMM_BAD_BIAS);
    GEMM_NAME(GEMM_BAD_D);
    GEMM_NAME(GEMM_BAD_LDD);
    GEMM_NAME(GEMM_BAD_STRIDE_D);
    GEMM_NAME(GEMM_BAD_SCALES);
    GEMM_NAME(GEMM_BAD_SCALE_A);
    GEMM_NAME(GEMM_BAD_SCALE_B);
    GEMM_NAME(GEMM_BAD_FAST_ACCUM);
    GEMM_NAME(GEMM_BAD_GROUPS);
    GEMM_NAME(GEMM_BAD_OFFSETS);
    GEMM_NAME(GEMM_BAD_OUT);
    GEMM_NAME(GEMM_BAD_WEIGHTS);
    GEMM_NAME(GEMM_BAD_WEIGHT_GROUP);
    GEMM_NAME(GEMM_BAD_BLOCK_SCALE_A);
    GEMM_NAME(GEMM_BAD_BLOCK_SCALE_B);
    GEMM_NAME(GEMM_BAD_ZERO_POINTS);
    GEMM_NAME(GEMM_BAD_PACKED_WEIGHTS);
    GEMM_NAME(GEMM_UNSUPPORTED);
    GEMM_NAME(GEMM_NO_DEVICE);
    GEMM_NAME(GEMM_OUT_OF_MEMORY);
    GEMM_NAME(GEMM_CUDA_ERROR);
    GEMM_NAME(GEMM_INTERNAL_ERROR);
  }
#undef GEMM_NAME
  return "not a gemm_status";
}
