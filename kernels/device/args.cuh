// A row-major product as a __global__ function receives it.
#pragma once

#include <cstdint>

#include "gemm/problem.hpp"

namespace gemm {

/// C and how to update it.
template <class Out>
struct Output {
  Out* c;
  int64_t m, n, ldc, stride_c;
  float alpha, beta;

  __device__ Output of_batch(int64_t index) const {
    Output result = *this;
    result.c += index * stride_c;
    return result;
  }

  /// The part of C from this element on.
  __device__ Output from(int64_t row, int64_t col) const {
    return {c + row * ldc + col, m - row, n - col, ldc, stride_c, alpha, beta};
  }
};

template <class In, class Out = In>
struct Args : Output<Out> {
  const In* a;
  const In* b;
  int64_t k, lda, ldb, stride_a, stride_b;

  __device__ Args of_batch(int64_t index) const {
    Args result = *this;
    result.a += index * stride_a;
    result.b += index * stride_b;
    result.c += index * this->stride_c;
    return result;
  }
};

/// With an epilogue it is D, and beta applies to the C of a Fusion.
template <class Out>
Output<Out> make_output(const Problem& p, const Operands& o) {
  const Storage d = p.d();
  return {
      static_cast<Out*>(p.has_d() ? o.d : o.c), d.rows, d.cols, d.ld, d.stride, o.alpha, o.beta};
}

template <class In, class Out = In>
Args<In, Out> make_args(const Problem& p, const Operands& o) {
  return {make_output<Out>(p, o),
          static_cast<const In*>(o.a),
          static_cast<const In*>(o.b),
          p.k,
          p.lda,
          p.ldb,
          p.stride_a,
          p.stride_b};
}

}  // namespace gemm
