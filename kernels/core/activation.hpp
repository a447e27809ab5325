// The kernels' side of each epilogue. The oracle has its own, in verify/oracle/activation.hpp.
#pragma once

#include <cmath>

#include "device/math.hpp"
#include "gemm/epilogue.hpp"

namespace gemm {

/// x * sigmoid(t)
GEMM_HOST_DEVICE float times_sigmoid(float x, float t) {
#ifdef __CUDA_ARCH__
  return __fdividef(x, 1 + __expf(-t));
#else
  return x / (1 + std::exp(-t));
#endif
}

/// An element of D, from one of R with its bias. A gated epilogue also takes the `next` one.
GEMM_HOST_DEVICE float activate(Epilogue epilogue, float x, float next) {
  switch (epilogue) {
    case Epilogue::none:
    case Epilogue::out_of_place:
    case Epilogue::bias:
      return x;
    case Epilogue::bias_relu:
      return x < 0 ? 0 : x;
    case Epilogue::bias_gelu:  // (1 + tanh(u)) / 2 is sigmoid(2u).
      return times_sigmoid(x, x * (1.5957691216F + 0.0713548163F * x * x));
    case Epilogue::bias_silu:
      return times_sigmoid(x, x);
    case Epilogue::swiglu:
      return times_sigmoid(x, x) * next;
  }
  __builtin_unreachable();
}

/// The same for a run of elements, with one branch for all of them.
template <int width, size_t index = 0>
GEMM_HOST_DEVICE void activate_each(Epilogue epilogue, float (&x)[width],
                                    const float (&next)[width]) {
  constexpr auto known = static_cast<Epilogue>(index);
  if (epilogue == known) {
    for (int i = 0; i < width; ++i) x[i] = activate(known, x[i], next[i]);
  } else if constexpr (index + 1 < std::tuple_size_v<decltype(all_epilogues)>) {
    activate_each<width, index + 1>(epilogue, x, next);
  }
}

}  // namespace gemm
