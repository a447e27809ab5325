// The C API of gemm.h, which libgemm.so exports beside its pack entry.
#include "core/boundary.hpp"

namespace {

bool is_second(int value, int first, int second, gemm_status status, const char* name) {
  if (value == first || value == second) return value == second;
  throw gemm::Error(status, std::string(name) + " is " + std::to_string(value) + ", not " +
                                std::to_string(first) + " or " + std::to_string(second));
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
  return gemm::guarded([&] {
    gemm::Context& checked = gemm::checked(context);
    const gemm::Problem problem{
        static_cast<gemm::Types>(types),
        is_second(layout, GEMM_ROW_MAJOR, GEMM_COL_MAJOR, GEMM_BAD_LAYOUT, "layout"),
        is_second(trans_a, GEMM_NO_TRANS, GEMM_TRANS, GEMM_BAD_TRANS_A, "trans_a"),
        is_second(trans_b, GEMM_NO_TRANS, GEMM_TRANS, GEMM_BAD_TRANS_B, "trans_b"),
        m,
        n,
        k,
        lda,
        ldb,
        ldc,
        batch,
        stride_a,
        stride_b,
        stride_c,
        gemm::alignment_of(a),
        gemm::alignment_of(b),
        gemm::alignment_of(c)};
    checked.run(kernel == nullptr ? "auto" : kernel, problem, {a, b, c, alpha, beta}, stream);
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
    GEMM_NAME(GEMM_UNSUPPORTED);
    GEMM_NAME(GEMM_NO_DEVICE);
    GEMM_NAME(GEMM_OUT_OF_MEMORY);
    GEMM_NAME(GEMM_CUDA_ERROR);
    GEMM_NAME(GEMM_INTERNAL_ERROR);
  }
#undef GEMM_NAME
  return "not a gemm_status";
}
