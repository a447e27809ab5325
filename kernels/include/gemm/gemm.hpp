// The typed C++ API of libgemm. Matrices carry their element type, shape and layout:
//
//   gemm::Context context;
//   context.run(gemm::row_major(a, m, k), gemm::row_major(w, n, k).transposed(),
//               gemm::row_major(c, m, n));
//
// Failures throw gemm::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>

#include "gemm/error.hpp"
#include "gemm/gemm.h"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, declared to spare its headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace gemm {
// Keeps these names apart from the library's own in a pack, which links both.
inline namespace api {

/// A matrix, or `batch` of them `stride` elements apart, in memory that the caller owns.
template <class T>
struct Matrix {
  T* data;
  int64_t rows, cols, ld;
  gemm_layout layout;
  int64_t batch = 1, stride = 0;

  /// The transpose, in the same memory.
  Matrix transposed() const {
    const gemm_layout other = layout == GEMM_ROW_MAJOR ? GEMM_COL_MAJOR : GEMM_ROW_MAJOR;
    return {data, cols, rows, ld, other, batch, stride};
  }

  /// `count` such matrices, `step` elements apart or else one after the other.
  Matrix batched(int64_t count, std::optional<int64_t> step = {}) const {
    const int64_t extent = ld * (layout == GEMM_ROW_MAJOR ? rows : cols);
    return {data, rows, cols, ld, layout, count, step.value_or(extent)};
  }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  operator Matrix<U>() const {
    return {data, rows, cols, ld, layout, batch, stride};
  }
};

template <class T>
Matrix<T> row_major(T* data, int64_t rows, int64_t cols, std::optional<int64_t> ld = {}) {
  return {data, rows, cols, ld.value_or(cols > 0 ? cols : 1), GEMM_ROW_MAJOR};
}

template <class T>
Matrix<T> col_major(T* data, int64_t rows, int64_t cols, std::optional<int64_t> ld = {}) {
  return row_major(data, cols, rows, ld).transposed();
}

/// Two 4-bit codes, of which the first in K has the low bits. A matrix of them has k / 2 along K.
struct FourBitPair {
  uint8_t bits;
};

/// The FP32 scales of a (m x k) and b (k x n). They are batches where those are. A format that
/// always has such scales needs no `kind`.
struct Scaling {
  gemm_scales kind = GEMM_SCALES_NONE;
  /// 1 x 1, m x 1, or m x ceil(k / 128).
  Matrix<const float> a = row_major<const float>(nullptr, 0, 0);
  /// 1 x 1, 1 x n, or ceil(k / 128) x ceil(n / 128).
  Matrix<const float> b = row_major<const float>(nullptr, 0, 0);
};

/// What a format with blocks has beside its codes, laid out as docs/quantized.md says.
struct Quantization {
  gemm_weights weights = GEMM_WEIGHTS_NONE;
  const void* block_scale_b = nullptr;
  const uint8_t* zero_points = nullptr;
  int64_t weight_group = 0;  // 0 for 128, or -1 for all of K
  const void* block_scale_a = nullptr;
  /// From pack_weights(). The call then takes only the sizes of b, and none of its scales.
  const void* packed = nullptr;
};

struct Options {
  float alpha = 1;
  float beta = 0;
  CUstream_st* stream = nullptr;
  const char* kernel = nullptr;  // null: "auto"
  Scaling scaling = {};
  bool fast_accum = false;  // FP8 products may be summed with fewer bits than FP32's
  /// Makes a group of each matrix of b's batch: the row of a at which each ends, in GPU memory.
  const int32_t* offsets = nullptr;
  Quantization quantization = {};
};

/// What follows a product whose output has elements of T.
template <class T>
struct Fusion {
  gemm_epilogue epilogue = GEMM_EPILOGUE_NONE;
  const T* bias = nullptr;
  /// What beta multiplies, in the output's layout. Without it, that is the output itself.
  std::optional<Matrix<const T>> c = {};
};

namespace detail {

template <class In>
constexpr bool is_input_of(gemm_types types) {
  using std::is_same_v;
  switch (types) {
    case GEMM_F32:
    case GEMM_TF32:
    case GEMM_F32_SPLIT:
      return is_same_v<In, float>;
    case GEMM_F16:
    case GEMM_F16_F32:
    case GEMM_F16_ACC16:
      return is_same_v<In, __half>;
    case GEMM_BF16:
      return is_same_v<In, __nv_bfloat16>;
    case GEMM_INT8:
      return is_same_v<In, int8_t>;
    case GEMM_E5M2:
      return is_same_v<In, __nv_fp8_e5m2>;
    case GEMM_MXFP4:
    case GEMM_NVFP4:
      return is_same_v<In, FourBitPair>;
    default:
      return is_same_v<In, __nv_fp8_e4m3>;
  }
}

template <class B>
constexpr bool is_stored_as(gemm_weights weights) {
  if (weights == GEMM_WEIGHTS_INT8) return std::is_same_v<B, int8_t>;
  if (weights == GEMM_WEIGHTS_E4M3) return std::is_same_v<B, __nv_fp8_e4m3>;
  return std::is_same_v<B, FourBitPair>;
}

/// GEMM_OUT_OWN for INT32, and for what is no output.
template <class C>
constexpr gemm_output output_of() {
  if (std::is_same_v<C, float>) return GEMM_OUT_F32;
  if (std::is_same_v<C, __half>) return GEMM_OUT_F16;
  if (std::is_same_v<C, __nv_bfloat16>) return GEMM_OUT_BF16;
  return std::is_same_v<C, __nv_fp8_e4m3> ? GEMM_OUT_E4M3 : GEMM_OUT_OWN;
}

/// Never a type that gives up accuracy or has blocks: those must be asked for.
template <class In>
constexpr gemm_types default_types() {
  for (const gemm_types types : {GEMM_F16, GEMM_BF16, GEMM_E4M3, GEMM_INT8, GEMM_E5M2}) {
    if (is_input_of<In>(types)) return types;
  }
  return GEMM_F32;
}

template <class In, class Out>
constexpr gemm_types default_types() {
  const bool widens_f16 = std::is_same_v<In, __half> && std::is_same_v<Out, float>;
  return widens_f16 ? GEMM_F16_F32 : default_types<In>();
}

inline void check(gemm_status status) {
  if (status != GEMM_SUCCESS) throw Error(status, gemm_last_error());
}

template <class T>
std::tuple<void*, int64_t, int64_t> place_of(const Matrix<T>& x) {
  return {const_cast<std::remove_const_t<T>*>(x.data), x.ld, x.batch == 1 ? 0 : x.stride};
}

inline void require(bool holds, gemm_status status, const char* message) {
  if (!holds) throw Error(status, message);
}

/// `lines` has a row for each of the input's lines that have their own scales.
inline gemm_scale_array array_of(const Matrix<const float>& lines) {
  const bool by_rows = lines.layout == GEMM_ROW_MAJOR;
  return {lines.data, by_rows ? lines.ld : 1, by_rows ? 1 : lines.ld,
          lines.batch == 1 ? 0 : lines.stride};
}

inline void set_scales(gemm_call& call, const Scaling& s, int64_t a_batch, int64_t b_batch) {
  call.scales = s.kind;
  call.scale_a = array_of(s.a);
  call.scale_b = array_of(s.b.transposed());
  if (s.kind == GEMM_SCALES_NONE) return;
  const bool one = s.kind == GEMM_SCALES_TENSOR;
  const auto blocks = [&](int64_t size, int64_t otherwise) {
    return s.kind == GEMM_SCALES_BLOCK ? (size + 127) / 128 : otherwise;
  };
  const auto fits = [&](const Matrix<const float>& x, int64_t rows, int64_t cols, int64_t batch) {
    return x.rows == rows && x.cols == cols && (x.batch == batch || (one && x.batch == 1));
  };
  require(fits(s.a, one ? 1 : call.m, blocks(call.k, 1), a_batch), GEMM_BAD_SCALE_A,
          "a's scales differ in size or batch from what their kind gives for a");
  require(fits(s.b, blocks(call.k, 1), blocks(call.n, one ? 1 : call.n), b_batch), GEMM_BAD_SCALE_B,
          "b's scales differ in size or batch from what their kind gives for b");
}

/// For a product that is as large as `c`, and in its layout. It leaves C's own fields empty.
template <gemm_types types, class A, class B, class C>
gemm_call call_of(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
                  const Options& options) {
  using Left = std::remove_const_t<A>;
  using Right = std::remove_const_t<B>;
  constexpr bool has_weights = !std::is_same_v<Left, Right>;
  constexpr bool is_exact = types == GEMM_INT8 && std::is_same_v<C, int32_t>;
  static_assert(is_input_of<Left>(types) && (output_of<C>() != GEMM_OUT_OWN || is_exact) &&
                    (!has_weights || (sizeof(Left) == 2 && sizeof(Right) == 1)),
                "the elements of a, b and c are not those of a gemm_types, or of the one named");
  const Quantization& format = options.quantization;
  require(format.weights == GEMM_WEIGHTS_NONE ? !has_weights : is_stored_as<Right>(format.weights),
          GEMM_BAD_WEIGHTS, "quantization.weights does not name a format of b's elements");
  require(!is_exact || options.scaling.kind == GEMM_SCALES_NONE, GEMM_BAD_OUT,
          "with scales, c cannot be INT32");
  const int64_t k = a.cols * (std::is_same_v<Left, FourBitPair> ? 2 : 1);
  require(a.rows == c.rows, GEMM_BAD_M, "a and c differ in their number of rows");
  require(b.cols == c.cols, GEMM_BAD_N, "b and c differ in their number of columns");
  require(k == b.rows * (std::is_same_v<Right, FourBitPair> ? 2 : 1), GEMM_BAD_K,
          "a must have as many columns as b has rows");
  const auto fits = [&](const auto& input) { return input.batch == 1 || input.batch == c.batch; };
  const bool grouped = options.offsets != nullptr;
  require(fits(a) && (grouped || fits(b)), GEMM_BAD_BATCH,
          "a and b must each be one matrix, or a batch as long as c's");

  gemm_call call = gemm_default_call();
  call.kernel = options.kernel;
  call.types = has_weights && types == GEMM_F16_F32 ? GEMM_F16 : types;
  call.out = output_of<C>();
  call.layout = c.layout;
  call.trans_a = a.layout == c.layout ? GEMM_NO_TRANS : GEMM_TRANS;
  call.trans_b = b.layout == c.layout ? GEMM_NO_TRANS : GEMM_TRANS;
  std::tie(call.m, call.n, call.k, call.batch) = std::tie(c.rows, c.cols, k, c.batch);
  std::tie(call.alpha, call.beta, call.stream) =
      std::tie(options.alpha, options.beta, options.stream);
  std::tie(call.a, call.lda, call.stride_a) = place_of(a);
  std::tie(call.b, call.ldb, call.stride_b) = place_of(b);
  set_scales(call, options.scaling, a.batch, b.batch);
  call.fast_accum = options.fast_accum ? 1 : 0;
  call.groups = grouped ? b.batch : 0;
  call.offsets = options.offsets;
  std::tie(call.weights, call.weight_group) = std::tie(format.weights, format.weight_group);
  std::tie(call.block_scale_a, call.block_scale_b, call.zero_points) =
      std::tie(format.block_scale_a, format.block_scale_b, format.zero_points);
  call.packed_weights = format.packed;
  return call;
}

template <class A, class B>
gemm_call packing_call(const Matrix<B>& b, Options options) {
  const int64_t k = b.rows * (std::is_same_v<std::remove_const_t<B>, FourBitPair> ? 2 : 1);
  options.offsets = nullptr;
  return call_of<default_types<A>()>(row_major<A>(nullptr, 1, k), b,
                                     row_major<A>(nullptr, 1, b.cols).batched(b.batch), options);
}

}  // namespace detail

/// The bytes that pack_weights() writes.
template <class A, class B>
size_t packed_weights_size(const Matrix<B>& b, const Options& options) {
  const gemm_call call = detail::packing_call<A>(b, options);
  size_t bytes = 0;
  detail::check(gemm_packed_weights_size(&call, &bytes));
  return bytes;
}

/// Enqueues the packing of quantized weights and their scales, for activations of type A.
template <class A, class B>
void pack_weights(const Matrix<B>& b, void* packed, const Options& options) {
  const gemm_call call = detail::packing_call<A>(b, options);
  detail::check(gemm_pack_weights(&call, packed));
}

/// Owns a gemm_context: use it on any number of streams, from one thread at a time.
class Context {
 public:
  Context() {
    gemm_context* context = nullptr;
    detail::check(gemm_create(&context));
    context_.reset(context);
  }

  /// Enqueues c = alpha * a * b + beta * c, with the types that the elements imply. In a batch, a
  /// single `a` or `b` is shared by all products.
  template <class A, class B, class C>
  void run(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
           const Options& options = {}) {
    run<detail::default_types<std::remove_const_t<A>, C>()>(a, b, c, options);
  }

  /// The same with the arithmetic named, as in run<GEMM_TF32>(a, b, c).
  template <gemm_types types, class A, class B, class C>
  void run(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
           const Options& options = {}) {
    gemm_call call = detail::call_of<types>(a, b, c, options);
    std::tie(call.c, call.ldc, call.stride_c) = detail::place_of(c);
    detail::check(gemm_run_ex(get(), &call));
  }

  /// Enqueues d = epilogue(alpha * a * b + beta * c), as in
  /// run_fused(a, b, d, {GEMM_EPILOGUE_BIAS_GELU, bias}).
  template <class A, class B, class D>
  void run_fused(const Matrix<A>& a, const Matrix<B>& b, const Matrix<D>& d,
                 const Fusion<D>& fusion, const Options& options = {}) {
    run_fused<detail::default_types<std::remove_const_t<A>, D>()>(a, b, d, fusion, options);
  }

  template <gemm_types types, class A, class B, class D>
  void run_fused(const Matrix<A>& a, const Matrix<B>& b, const Matrix<D>& d,
                 const Fusion<D>& fusion, const Options& options = {}) {
    Matrix<D> product = d;
    if (fusion.epilogue == GEMM_EPILOGUE_SWIGLU) product.cols *= 2;
    detail::require(b.cols == product.cols, GEMM_BAD_N,
                    "d must have as many columns as b, or half as many for SwiGLU");
    gemm_call call = detail::call_of<types>(a, b, product, options);
    const Matrix<const D> c = fusion.c.value_or(d);
    detail::require(options.beta == 0 || std::tie(c.rows, c.cols, c.batch, c.layout) ==
                                             std::tie(d.rows, b.cols, d.batch, d.layout),
                    GEMM_BAD_C,
                    "c must have the size of the product, and the layout and batch of d");
    std::tie(call.c, call.ldc, call.stride_c) = detail::place_of(c);
    std::tie(call.d, call.ldd, call.stride_d) = detail::place_of(d);
    call.epilogue = fusion.epilogue;
    call.bias = fusion.bias;
    detail::check(gemm_run_ex(get(), &call));
  }

  void set_workspace_limit(size_t bytes) { detail::check(gemm_set_workspace_limit(get(), bytes)); }
  void load_tuning(const std::string& path) {
    detail::check(gemm_load_tuning(get(), path.c_str()));
  }

  /// For the C API.
  gemm_context* get() const { return context_.get(); }

 private:
  std::unique_ptr<gemm_context, void (*)(gemm_context*)> context_{nullptr, gemm_destroy};
};

}  // namespace api
}  // namespace gemm
