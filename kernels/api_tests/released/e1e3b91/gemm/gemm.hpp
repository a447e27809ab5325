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
#include <type_traits>

#include "gemm/error.hpp"
#include "gemm/gemm.h"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, declared to spare its headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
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
};

template <class T>
Matrix<T> row_major(T* data, int64_t rows, int64_t cols, std::optional<int64_t> ld = {}) {
  return {data, rows, cols, ld.value_or(cols > 0 ? cols : 1), GEMM_ROW_MAJOR};
}

template <class T>
Matrix<T> col_major(T* data, int64_t rows, int64_t cols, std::optional<int64_t> ld = {}) {
  return row_major(data, cols, rows, ld).transposed();
}

struct Options {
  float alpha = 1;
  float beta = 0;
  CUstream_st* stream = nullptr;
  const char* kernel = nullptr;  // null: "auto"
};

namespace detail {

template <class In, class Out>
constexpr bool takes(gemm_types types) {
  using std::is_same_v;
  switch (types) {
    case GEMM_F32:
    case GEMM_TF32:
    case GEMM_F32_SPLIT:
      return is_same_v<In, float> && is_same_v<Out, float>;
    case GEMM_F16:
    case GEMM_F16_ACC16:
      return is_same_v<In, __half> && is_same_v<Out, __half>;
    case GEMM_BF16:
      return is_same_v<In, __nv_bfloat16> && is_same_v<Out, __nv_bfloat16>;
    case GEMM_F16_F32:
      return is_same_v<In, __half> && is_same_v<Out, float>;
    case GEMM_E4M3:
      return is_same_v<In, __nv_fp8_e4m3> && is_same_v<Out, __nv_bfloat16>;
  }
  return false;
}

/// Never a type that gives up accuracy: those must be asked for.
template <class In, class Out>
constexpr gemm_types default_types() {
  for (const gemm_types types : {GEMM_F16, GEMM_BF16, GEMM_F16_F32, GEMM_E4M3}) {
    if (takes<In, Out>(types)) return types;
  }
  return GEMM_F32;
}

inline void check(gemm_status status) {
  if (status != GEMM_SUCCESS) throw Error(status, gemm_last_error());
}

inline void require(bool holds, gemm_status status, const char* message) {
  if (!holds) throw Error(status, message);
}

}  // namespace detail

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
    static_assert(detail::takes<std::remove_const_t<A>, C>(types) &&
                      detail::takes<std::remove_const_t<B>, C>(types),
                  "the elements of a, b and c are not those of a gemm_types, or of the one named");
    detail::require(a.rows == c.rows, GEMM_BAD_M, "a and c differ in their number of rows");
    detail::require(b.cols == c.cols, GEMM_BAD_N, "b and c differ in their number of columns");
    detail::require(a.cols == b.rows, GEMM_BAD_K, "a must have as many columns as b has rows");
    const auto fits = [&](const auto& input) { return input.batch == 1 || input.batch == c.batch; };
    detail::require(fits(a) && fits(b), GEMM_BAD_BATCH,
                    "a and b must each be one matrix, or a batch as long as c's");

    const auto op = [&](const auto& input) {
      return input.layout == c.layout ? GEMM_NO_TRANS : GEMM_TRANS;
    };
    const auto stride = [](const auto& input) { return input.batch == 1 ? 0 : input.stride; };
    detail::check(gemm_run_batched(get(), options.kernel, types, c.layout, op(a), op(b), c.rows,
                                   c.cols, a.cols, options.alpha, a.data, a.ld, stride(a), b.data,
                                   b.ld, stride(b), options.beta, c.data, c.ld, stride(c), c.batch,
                                   options.stream));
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
