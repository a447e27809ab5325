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

/// x * (1 + erf(x / sqrt(2))) / 2. For a 16-bit `Out` it is a gate whose argument has one more term
/// than the tanh form's, fitted to be within 3.1e-5 of the exact value.
template <class Out>
GEMM_HOST_DEVICE float gelu_by_erf(float x) {
  if constexpr (sizeof(Out) == 2) {
    const float square = fminf(x * x, 49);  // Further out, the polynomial would turn round.
    return soft_gate<Out>(x,
                          x * (0.797627599F + square * (0.0369255432F - 0.000341174374F * square)));
  } else {
    return x * 0.5F * erfcf(x * -0.7071067812F);
  }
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
    case Epilogue::bias_gelu_erf:
      return gelu_by_erf<Out>(x);
    case Epilogue::bias_silu:
      return soft_gate<Out>(x, x * 0.5F);
    case Epilogue::swiglu:
      return soft_gate<Out>(x, x * 0.5F) * next;
  }
  __builtin_unreachable();
}

/// An epilogue that is known when compiling.
template <size_t index>
struct KnownEpilogue {
  static constexpr auto value = static_cast<Epilogue>(index);
  static constexpr bool gated = all_epilogues[index].gated;
};

/// A kernel that fuses epilogues holds the code of each, and holds that of this many.
inline constexpr size_t fused_epilogues = static_cast<size_t>(Epilogue::bias_gelu_erf);

/// Calls `use` with the KnownEpilogue, which is among the first `count`, so that a run of elements
/// needs only one branch. `none` stands for all that activate nothing.
template <size_t count = fused_epilogues, size_t index = 0, class Use>
GEMM_HOST_DEVICE void with_known(Epilogue epilogue, const Use& use) {
  if constexpr (index == count) {
    use(KnownEpilogue<static_cast<size_t>(Epilogue::none)>{});
  } else if (activates(KnownEpilogue<index>::value) && epilogue == KnownEpilogue<index>::value) {
    use(KnownEpilogue<index>{});
  } else {
    with_known<count, index + 1>(epilogue, use);
  }
}

template <class Out, size_t count = fused_epilogues, int width>
GEMM_HOST_DEVICE void activate_each(Epilogue epilogue, float (&x)[width],
                                    const float (&next)[width]) {
  with_known<count>(epilogue, [&](auto known) {
    for (int i = 0; i < width; ++i) x[i] = activate<Out>(decltype(known)::value, x[i], next[i]);
  });
}

}  // namespace gemm
