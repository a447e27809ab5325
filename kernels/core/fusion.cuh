// What an epilogue needs beside the product, as device code receives it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/activation.hpp"
#include "device/elements.cuh"

namespace gemm {

/// A batch of matrices. Without data, it reads as zeros.
template <class T>
struct Strided {
  T* data = nullptr;
  int64_t ld = 0, stride = 0;

  GEMM_HOST_DEVICE T* at(int64_t batch, int64_t row, int64_t col) const {
    return data + batch * stride + row * ld + col;
  }

  template <int width>
  GEMM_HOST_DEVICE void add_to(float (&sums)[width], float factor, int64_t batch, int64_t row,
                               int64_t col) const {
    if (data == nullptr) return;
    using Stored = Vector<std::remove_const_t<T>, width>;
    const Stored stored = *reinterpret_cast<const Stored*>(at(batch, row, col));
    for (int i = 0; i < width; ++i) sums[i] += factor * static_cast<float>(stored.values[i]);
  }
};

/// Stores one element, or an aligned 16 bytes of them. nvcc would split a plain assignment of those
/// into four or eight stores.
template <class Out, int width>
GEMM_HOST_DEVICE void store_rounded(Out* to, const float (&values)[width]) {
  Vector<Out, width> run;
  for (int i = 0; i < width; ++i) run.values[i] = static_cast<Out>(values[i]);
  if constexpr (width == 1) {
    *to = run.values[0];
  } else {
#ifdef __CUDA_ARCH__
    uint4 bits;
    static_assert(sizeof bits == sizeof run);
    memcpy(&bits, &run, sizeof bits);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(bits.x), "r"(bits.y),
                 "r"(bits.z), "r"(bits.w)
                 : "memory");
#else
    std::copy_n(run.values, width, to);
#endif
  }
}

template <class Out>
struct Fusion {
  Strided<const Out> c;  // without data if beta is 0
  const Out* bias;       // or null
  Epilogue epilogue;
  bool gated, on_rows;

  /// Adds a run of beta * C, and its biases.
  template <int width>
  GEMM_HOST_DEVICE void add_to(float (&sums)[width], float beta, int64_t batch, int64_t row,
                               int64_t col) const {
    c.add_to(sums, beta, batch, row, col);
    if (!on_rows) return Strided<const Out>{bias}.add_to(sums, 1, 0, 0, col);
    if (bias == nullptr) return;
    for (float& sum : sums) sum += static_cast<float>(bias[row]);
  }
};

/// `p` is row-major.
template <class Out>
Fusion<Out> make_fusion(const Problem& p, const Operands& o) {
  const EpilogueFacts& facts = facts_of(p.epilogue);
  return {{o.beta != 0 ? static_cast<const Out*>(o.c) : nullptr, p.ldc, p.stride_c},
          facts.has_bias ? static_cast<const Out*>(o.bias) : nullptr,
          p.epilogue,
          facts.gated,
          p.epilogue_on_rows};
}

}  // namespace gemm
