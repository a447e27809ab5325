// What the cuBLAS and cuBLASLt kernels share: the precision at which they run, and their errors.
//
// Both are column-major, so they compute C' = op(B)' * op(A)', with B as their first operand.
#pragma once

#include <cublas_v2.h>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>

#include "gemm/elements.hpp"
#include "gemm/kernel.hpp"

namespace gemm::reference {

/// NVIDIA's recommendation for Hopper. With less, cuBLAS leaves out some of its fastest kernels.
inline constexpr size_t peer_workspace_bytes = size_t{32} << 20;

inline void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  gemm_status ours = GEMM_CUDA_ERROR;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) ours = GEMM_OUT_OF_MEMORY;
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    ours = GEMM_UNSUPPORTED;
  }
  throw Error(ours, std::string(call) + ": " + cublasGetStatusString(status));
}

inline cudaDataType_t data_type(Element element) { return facts_of(element).cuda_type; }

inline cublasComputeType_t compute_type(Types types) {
  const Arithmetic arithmetic = facts_of(types).arithmetic;
  if (arithmetic == Arithmetic::tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  if (arithmetic == Arithmetic::f16_acc16) return CUBLAS_COMPUTE_16F;
  return arithmetic == Arithmetic::int8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
}

/// FP8 may give any output, and the other floating types their own or FP32.
inline bool has_output(const Problem& p) {
  if (p.types == Types::int8) return p.output() == Element::i32;
  if (p.types == Types::e4m3 || p.out == OutputType::own) return true;
  return p.types != Types::f16_acc16 && (p.out == OutputType::f32 || p.output() == p.a().element);
}

inline constexpr const char* lacks_output = "cuBLAS has no such output for these types";

inline cublasOperation_t operation(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// Why the environment keeps cuBLAS from the precision of `types`; empty if it does not.
inline std::string precision_override(Types types) {
  if (input_element(types) != Element::f32) return {};
  const bool wants_tf32 = types == Types::tf32;
  const auto overrides = [](const char* name, bool wanted) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 && (std::string_view(value) != "0") != wanted;
  };
  constexpr const char* tf32 = "NVIDIA_TF32_OVERRIDE";
  constexpr const char* emulation = "CUBLAS_EMULATE_SINGLE_PRECISION";
  const std::string advice = " changes cuBLAS's precision; unset it";
  if (overrides(tf32, wants_tf32)) return tf32 + advice;
  if (!wants_tf32 && overrides(emulation, false)) return emulation + advice;
  return {};
}

}  // namespace gemm::reference
