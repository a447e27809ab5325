/* The C API of libgemm: C = alpha * op(A) * op(B) + beta * C on the GPU.
 *
 * Semantics are reference BLAS's: beta = 0 never reads C; alpha = 0 or k = 0 never reads A or B;
 * m = 0 or n = 0 does nothing. Pointers need only their element's alignment. No function throws
 * or exits. */
#ifndef GEMM_GEMM_H
#define GEMM_GEMM_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GEMM_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
/* A fixed underlying type lets C++ hold, and so refuse, any int that a C caller passes. */
#define GEMM_ENUM(name) enum name : int
#else
#define GEMM_ENUM(name) enum name
#endif

/* cudaStream_t and CUstream are both pointers to this, so no CUDA header is needed here. */
struct CUstream_st;

typedef GEMM_ENUM(gemm_types){
    GEMM_F32 = 0,       /* FP32 arithmetic throughout */
    GEMM_TF32 = 1,      /* FP32 in and out, TF32 products */
    GEMM_F32_SPLIT = 2, /* FP32 in and out at FP32 accuracy, on tensor cores */
    GEMM_F16 = 3,       /* FP16 in and out, FP32 accumulation */
    GEMM_BF16 = 4,      /* BF16 in and out, FP32 accumulation */
    GEMM_F16_F32 = 5,   /* FP16 in, FP32 out */
    GEMM_F16_ACC16 = 6, /* FP16 throughout */
    GEMM_E4M3 = 7,      /* FP8 in, BF16 out, FP32 accumulation */
    GEMM_INT8 = 8,      /* INT8 in, exact INT32 out; with scales, BF16 out */
    GEMM_E5M2 = 9,      /* as GEMM_E4M3 */
    GEMM_MXFP4 = 10,    /* E2M1 with an E8M0 scale for each 32 of K, BF16 out */
    GEMM_NVFP4 = 11,    /* E2M1 with an E4M3 scale for each 16 of K and one in FP32, BF16 out */
    GEMM_MXFP8 = 12,    /* E4M3 with an E8M0 scale for each 32 of K, BF16 out */
} gemm_types;

/* The element of C, D and the bias. */
typedef GEMM_ENUM(gemm_output){GEMM_OUT_OWN = 0, /* that of the types */
                               GEMM_OUT_F32 = 1, GEMM_OUT_F16 = 2, GEMM_OUT_BF16 = 3,
                               GEMM_OUT_E4M3 = 4 /* it saturates */} gemm_output;

/* B's format, under an A of GEMM_F16, GEMM_BF16 or GEMM_F16_ACC16. docs/quantized.md has the
 * layouts. */
typedef GEMM_ENUM(gemm_weights){
    GEMM_WEIGHTS_NONE = 0,  /* as A */
    GEMM_WEIGHTS_INT4 = 1,  /* with a scale of A's type for each weight group */
    GEMM_WEIGHTS_UINT4 = 2, /* with such a scale and a zero point */
    GEMM_WEIGHTS_INT8 = 3,  /* with such a scale */
    GEMM_WEIGHTS_E4M3 = 4,  /* with an FP32 scale for each column of op(B) */
    GEMM_WEIGHTS_MXFP4 = 5, GEMM_WEIGHTS_NVFP4 = 6,
} gemm_weights;

typedef GEMM_ENUM(gemm_layout){GEMM_ROW_MAJOR = 101, GEMM_COL_MAJOR = 102} gemm_layout;

typedef GEMM_ENUM(gemm_transpose){GEMM_NO_TRANS = 111, GEMM_TRANS = 112} gemm_transpose;

/* What is made of R = alpha * op(A) * op(B) + beta * C. A bias has one element for each column. */
typedef GEMM_ENUM(gemm_epilogue){
    GEMM_EPILOGUE_NONE = 0,         /* D = R */
    GEMM_EPILOGUE_BIAS = 1,         /* D = R + bias */
    GEMM_EPILOGUE_BIAS_RELU = 2,    /* D = relu(R + bias) */
    GEMM_EPILOGUE_BIAS_GELU = 3,    /* in its tanh form */
    GEMM_EPILOGUE_BIAS_SILU = 4,    /* silu(x) = x / (1 + exp(-x)) */
    GEMM_EPILOGUE_SWIGLU = 5,       /* D[i][j] = silu(R[i][2j]) * R[i][2j + 1], so D is m x n / 2 */
    GEMM_EPILOGUE_BIAS_GELU_ERF = 7 /* the form that PyTorch takes by default */
} gemm_epilogue;

/* The FP32 factors that the elements of FP8 and INT8 inputs are multiplied by. */
typedef GEMM_ENUM(gemm_scales){
    GEMM_SCALES_NONE = 0,   /* as they are */
    GEMM_SCALES_TENSOR = 1, /* one for each matrix */
    GEMM_SCALES_ROW = 2,    /* one for each row of op(A), and for each column of op(B) */
    GEMM_SCALES_BLOCK = 3   /* one for each 1 x 128 of op(A), and for each 128 x 128 of op(B) */
} gemm_scales;

/* One input's scales. Steps count floats, and are ignored where there is no next scale. */
typedef struct gemm_scale_array {
  const float* data;
  int64_t line_step; /* to the scale of the next rows of op(A), or columns of op(B) */
  int64_t k_step;    /* to that of the next 128 of K */
  int64_t stride;    /* to that of the next matrix of a batch, or of the next group's B */
} gemm_scale_array;

typedef GEMM_ENUM(gemm_status){
    GEMM_SUCCESS = 0,
    GEMM_BAD_CONTEXT = 1,
    GEMM_BAD_KERNEL = 2,
    GEMM_BAD_TYPES = 3,
    GEMM_BAD_LAYOUT = 4,
    GEMM_BAD_TRANS_A = 5,
    GEMM_BAD_TRANS_B = 6,
    GEMM_BAD_M = 7,
    GEMM_BAD_N = 8,
    GEMM_BAD_K = 9,
    GEMM_BAD_A = 10,
    GEMM_BAD_LDA = 11,
    GEMM_BAD_B = 12,
    GEMM_BAD_LDB = 13,
    GEMM_BAD_C = 14,
    GEMM_BAD_LDC = 15,
    GEMM_BAD_BATCH = 16,
    GEMM_BAD_STRIDE_A = 17,
    GEMM_BAD_STRIDE_B = 18,
    GEMM_BAD_STRIDE_C = 19,
    GEMM_BAD_CONFIG = 20,
    GEMM_BAD_TUNING_TABLE = 21,
    GEMM_BAD_CALL = 22,
    GEMM_BAD_EPILOGUE = 23,
    GEMM_BAD_BIAS = 24,
    GEMM_BAD_D = 25,
    GEMM_BAD_LDD = 26,
    GEMM_BAD_STRIDE_D = 27,
    GEMM_BAD_SCALES = 28,
    GEMM_BAD_SCALE_A = 29,
    GEMM_BAD_SCALE_B = 30,
    GEMM_BAD_FAST_ACCUM = 31,
    GEMM_BAD_GROUPS = 32,
    GEMM_BAD_OFFSETS = 33,
    GEMM_BAD_OUT = 34,
    GEMM_BAD_WEIGHTS = 35,
    GEMM_BAD_WEIGHT_GROUP = 36,
    GEMM_BAD_BLOCK_SCALE_A = 37,
    GEMM_BAD_BLOCK_SCALE_B = 38,
    GEMM_BAD_ZERO_POINTS = 39,
    GEMM_BAD_PACKED_WEIGHTS = 40,
    GEMM_UNSUPPORTED = 100, /* the kernel declines this problem or this GPU */
    GEMM_NO_DEVICE = 101,
    GEMM_OUT_OF_MEMORY = 102,
    GEMM_CUDA_ERROR = 103,
    GEMM_INTERNAL_ERROR = 104,
} gemm_status;

/* Device facts, workspace, tuning tables and prepared launches. It belongs to the device that is
 * current when it is created. Use it on any number of streams, from one thread at a time. */
typedef struct gemm_context gemm_context;

/* Succeeds without a GPU too; only host kernels run then. */
GEMM_EXPORT gemm_status gemm_create(gemm_context** context);
GEMM_EXPORT void gemm_destroy(gemm_context* context);

/* Enqueues the product on `stream`. `kernel` is a kernel's name, or NULL for "auto". */
GEMM_EXPORT gemm_status gemm_run(gemm_context* context, const char* kernel, gemm_types types,
                                 gemm_layout layout, gemm_transpose trans_a, gemm_transpose trans_b,
                                 int64_t m, int64_t n, int64_t k, float alpha, const void* a,
                                 int64_t lda, const void* b, int64_t ldb, float beta, void* c,
                                 int64_t ldc, struct CUstream_st* stream);

/* `batch` products whose matrices lie a stride (in elements) apart. A stride of 0 shares A or B. */
GEMM_EXPORT gemm_status gemm_run_batched(
    gemm_context* context, const char* kernel, gemm_types types, gemm_layout layout,
    gemm_transpose trans_a, gemm_transpose trans_b, int64_t m, int64_t n, int64_t k, float alpha,
    const void* a, int64_t lda, int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b,
    float beta, void* c, int64_t ldc, int64_t stride_c, int64_t batch, struct CUstream_st* stream);

/* The arguments of gemm_run_batched, and more. It only grows at its end. */
typedef struct gemm_call {
  size_t size; /* sizeof(gemm_call) */
  const char* kernel;
  gemm_types types;
  gemm_layout layout;
  gemm_transpose trans_a, trans_b;
  int64_t m, n, k, batch;
  float alpha, beta;
  const void* a;
  int64_t lda, stride_a;
  const void* b;
  int64_t ldb, stride_b;
  void* c; /* With a `d` it is only read, and at beta = 0 these three are ignored. */
  int64_t ldc, stride_c;
  struct CUstream_st* stream;
  gemm_epilogue epilogue;
  const void* bias; /* n elements of C's type, shared by a batch */
  void* d;          /* of C's type and layout; NULL writes over C. It overlaps no other operand. */
  int64_t ldd, stride_d;
  gemm_scales scales;
  int fast_accum; /* FP8 products may be summed with fewer bits than FP32's */
  gemm_scale_array scale_a, scale_b;
  /* If not 0, there are this many matrices B, stride_b apart. The gth multiplies the rows of op(A)
   * from offsets[g - 1], or from 0, up to offsets[g]. The GPU reads them as the product runs. */
  int64_t groups;
  const int32_t* offsets;
  gemm_output out;
  gemm_weights weights;
  int64_t weight_group; /* how much of K shares a scale: 0 for 128, or -1 for all of it */
  /* Of formats with blocks: a dense row for each row of op(A), or column of op(B). The leading
   * dimension and the stride of a 4-bit input count bytes. */
  const void *block_scale_a, *block_scale_b;
  const uint8_t* zero_points;
  /* From gemm_pack_weights, for the same types, weights, weight_group, n, k and matrices of B. The
   * call then reads neither B nor its scales, and ignores trans_b and ldb. */
  const void* packed_weights;
} gemm_call;

/* Start from this: one row-major product without transposes, alpha = 1, and all else 0 or NULL. */
static inline gemm_call gemm_default_call(void) {
  gemm_call call;
  memset(&call, 0, sizeof call);
  call.size = sizeof call;
  call.layout = GEMM_ROW_MAJOR;
  call.trans_a = call.trans_b = GEMM_NO_TRANS;
  call.batch = 1;
  call.alpha = 1;
  return call;
}

GEMM_EXPORT gemm_status gemm_run_ex(gemm_context* context, const gemm_call* call);

/* Quantized weights run fastest in a layout of this version's own. These two look only at what the
 * call says of B. The second enqueues the packing, into that many bytes aligned to 16. */
GEMM_EXPORT gemm_status gemm_packed_weights_size(const gemm_call* call, size_t* bytes);
GEMM_EXPORT gemm_status gemm_pack_weights(const gemm_call* call, void* packed);

/* Bounds the scratch memory of one call (default 1 GiB). "auto" stays right at any limit. */
GEMM_EXPORT gemm_status gemm_set_workspace_limit(gemm_context* context, size_t bytes);

/* Adds a table written by gemm_tune. It takes precedence over those already there. */
GEMM_EXPORT gemm_status gemm_load_tuning(gemm_context* context, const char* path);

/* A status's fixed name, such as "GEMM_BAD_LDA". */
GEMM_EXPORT const char* gemm_status_name(gemm_status status);

/* What went wrong in this thread's last failed call, as a sentence. */
GEMM_EXPORT const char* gemm_last_error(void);

GEMM_EXPORT const char* gemm_version(void);

#ifdef __cplusplus
}
#endif

#endif
