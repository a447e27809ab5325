// The table of element types. Converting a row's Type to float loads it; the reverse rounds to
// nearest.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <cfloat>

#include "gemm/error.hpp"
#include "gemm/problem.hpp"

#ifdef __CUDACC__
#define GEMM_ANYWHERE __host__ __device__ inline
#else
#define GEMM_ANYWHERE inline
#endif

namespace gemm {

struct ElementFacts {
  cudaDataType_t cuda_type;
  double roundoff, smallest, largest;
  bool has_infinity;
};

template <class T, bool output>
struct ElementRow : ElementFacts {
  using Type = T;
  static constexpr bool may_be_output = output;
};

/// Returns `action(row)`.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Action>
GEMM_ANYWHERE auto with_element(Element element, const Action& action) {
  switch (element) {
    case Element::f32:
      return action(ElementRow<float, true>{{CUDA_R_32F, 0x1p-24, 0x1p-149, FLT_MAX, true}});
    case Element::f16:
      return action(ElementRow<__half, true>{{CUDA_R_16F, 0x1p-11, 0x1p-24, 65504, true}});
    case Element::bf16:
      return action(
          ElementRow<__nv_bfloat16, true>{{CUDA_R_16BF, 0x1p-8, 0x1p-133, 0x1.fep127, true}});
    case Element::e4m3:
      return action(ElementRow<__nv_fp8_e4m3, false>{{CUDA_R_8F_E4M3, 0x1p-4, 0x1p-9, 448, false}});
  }
  __builtin_unreachable();
}

inline ElementFacts facts_of(Element element) {
  return with_element(element, [](ElementFacts facts) { return facts; });
}

/// Returns `action(Type{})`, which is compiled only for the types that an output may have.
template <class Action>
auto with_output_type(Element element, const Action& action) {
  return with_element(element, [&](auto row) -> decltype(action(float{})) {
    if constexpr (decltype(row)::may_be_output) {
      return action(typename decltype(row)::Type{});
    } else {
      throw Error(GEMM_INTERNAL_ERROR, "no product has an output of this type");
    }
  });
}

/// Returns `action(In{}, Out{})`.
template <class Action>
auto with_elements(Types types, const Action& action) {
  return with_element(input_element(types), [&](auto input) {
    return with_output_type(output_element(types), [&](auto output) {
      return action(typename decltype(input)::Type{}, output);
    });
  });
}

}  // namespace gemm

#undef GEMM_ANYWHERE
