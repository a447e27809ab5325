// The C++ values in their forms for the pack ABI. Each class owns what its form points to.
#pragma once

#include <array>
#include <vector>

#include "gemm/kernel_info.hpp"
#include "gemm/operand_list.hpp"
#include "gemm/pack.h"

namespace gemm {

class AbiProblem {
 public:
  explicit AbiProblem(const Problem& problem);
  AbiProblem(const AbiProblem&) = delete;
  AbiProblem& operator=(const AbiProblem&) = delete;

  const gemm_pack_problem* get() const { return &form_; }

 private:
  std::vector<gemm_pack_operand> operands_;
  std::vector<gemm_pack_attribute> attributes_;
  gemm_pack_problem form_;
};

class AbiLaunch {
 public:
  AbiLaunch(const Operands& operands, CUstream_st* stream);
  AbiLaunch(const AbiLaunch&) = delete;
  AbiLaunch& operator=(const AbiLaunch&) = delete;

  const gemm_pack_launch* get() const { return &form_; }

 private:
  std::array<const void*, all_roles.size()> addresses_{};
  gemm_pack_launch form_;
};

class AbiKernels {
 public:
  explicit AbiKernels(std::vector<KernelInfo> kernels);
  AbiKernels(const AbiKernels&) = delete;
  AbiKernels& operator=(const AbiKernels&) = delete;

  const std::vector<gemm_pack_kernel>& get() const { return forms_; }

 private:
  std::vector<KernelInfo> kernels_;
  std::vector<std::vector<gemm_pack_attribute>> attributes_;
  std::vector<gemm_pack_kernel> forms_;
};

/// Throws GEMM_UNSUPPORTED if it has an attribute that this build does not know.
Problem from_abi(const gemm_pack_problem& form);
Operands from_abi(const gemm_pack_launch& form);
KernelInfo from_abi(const gemm_pack_kernel& form);

}  // namespace gemm
