// The kernels' side of each epilogue. The oracle has its own, in verify/oracle/activation.hpp.
#pragma once

#include <cmath>

#include "device/math.hpp"
#include "gemm/epilogue.hpp"

namespace gemm {

/// x * (1 + tanh(u)) / 2, which is x * sigmoid(2u). The GPU's own tanh is half the work of an
/// exponential and a division, and accurate enough for a 16-bit `Out`.
template <class Out>
GEMM_HOST_DEVICE float soft_gate(float x, float u) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Out) == 2) {
    float tanh = 0;
    asm("tanh.approx.f32 %0, %1;" : "=f"(tanh) : "f"(u));
    return fmaf(x * 0.5F, tanh, x * 0.5F);
  } else {
    return __fdividef(x, 1 + __expf(-2 * u));
  }
#else
  return x / (1 + std::exp(-2 * u));
#endif
}

/// Whether activate() changes anything.
GEMM_HOST_DEVICE constexpr bool activates(Epilogue epilogue) {
  return epilogue != Epilogue::none && epilogue != Epilogue::out_of_place &&
         epilogue != Epilogue::bias;
}

/// An element of D, from one of R with its bias. A gated epilogue also takes the `next` one.
template <class Out>
GEMM_HOST_DEVICE float activate(Epilogue epilogue, float x, float next) {
  switch (epilogue) {
    case Epilogue::none:
    case Epilogue::out_of_place:
    case Epilogue::bias:
      return x;
    case Epilogue::bias_relu:
      return x < 0 ? 0 : x;
    case Epilogue::bias_gelu:
      return soft_gate<Out>(x, x * (0.7978845608F + 0.0356774081F * x * x));
    case Epilogue::bias_silu:
      return soft_gate<Out>(x, x * 0.5F);
    case Epilogue::swiglu:
      return soft_gate<Out>(x, x * 0.5F) * next;
  }
  __builtin_unreachable();
}

template <size_t index>
inline constexpr bool is_gated = all_epilogues[index].gated;

/// The same for a run of elements, with one branch for all of them. It takes either the gated
/// epilogues or the others, which ignore `next`.
template <class Out, bool gated, size_t index = 0, int width>
GEMM_HOST_DEVICE void activate_each(Epilogue epilogue, float (&x)[width],
                                    const float (&next)[width]) {
  if constexpr (index < std::tuple_size_v<decltype(all_epilogues)>) {
    constexpr auto known = static_cast<Epilogue>(index);
    if (is_gated<index> == gated && activates(known) && epilogue == known) {
      for (int i = 0; i < width; ++i) x[i] = activate<Out>(known, x[i], next[i]);
    } else {
      activate_each<Out, gated, index + 1>(epilogue, x, next);
    }
  }
}

}  // namespace gemm
