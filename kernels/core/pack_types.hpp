// Conversions between the C++ values and their forms in the pack ABI.
#pragma once

#include <algorithm>
#include <cstring>
#include <iterator>

#include "gemm/kernel_info.hpp"
#include "gemm/pack.h"
#include "gemm/problem.hpp"

namespace gemm {

inline gemm_pack_problem to_abi(const Problem& p) {
  return {static_cast<int32_t>(p.types),
          p.column_major,
          p.trans_a,
          p.trans_b,
          p.m,
          p.n,
          p.k,
          p.lda,
          p.ldb,
          p.ldc,
          p.batch,
          p.stride_a,
          p.stride_b,
          p.stride_c,
          p.align_a,
          p.align_b,
          p.align_c};
}

inline Problem from_abi(const gemm_pack_problem& p) {
  return {static_cast<Types>(p.types),
          p.column_major != 0,
          p.trans_a != 0,
          p.trans_b != 0,
          p.m,
          p.n,
          p.k,
          p.lda,
          p.ldb,
          p.ldc,
          p.batch,
          p.stride_a,
          p.stride_b,
          p.stride_c,
          p.align_a,
          p.align_b,
          p.align_c};
}

/// The result points into `k`.
inline gemm_pack_kernel to_abi(const KernelInfo& k) {
  return {k.name.c_str(),
          static_cast<int32_t>(k.types),
          k.architectures.min,
          k.architectures.max,
          k.rung,
          k.dispatchable,
          k.batched,
          k.reference,
          k.default_stream};
}

/// Fills as much of `to` as its `size` says that the caller knows.
inline void to_abi(const Declarations& d, gemm_pack_declarations& to) {
  gemm_pack_declarations all{to.size,        d.reads_c,  static_cast<int32_t>(d.scalars),
                             d.column_major, d.prepares, {},
                             d.returns};
  for (size_t i = 0; i < std::min(d.transposes.size(), std::size(all.transposes)); ++i) {
    d.transposes[i].copy(all.transposes[i], 2);
  }
  std::memcpy(&to, &all, std::min<size_t>(to.size, sizeof all));
}

inline Declarations from_abi(const gemm_pack_declarations& d) {
  Declarations result{d.reads_c != 0, static_cast<Scalars>(d.scalars), d.column_major != 0,
                      d.prepares != 0};
  for (const char* name : d.transposes) {
    if (*name != 0) result.transposes.emplace_back(name, 2);
  }
  result.returns = d.returns != 0;
  return result;
}

inline KernelInfo from_abi(const gemm_pack_kernel& k) {
  return {k.name,           static_cast<Types>(k.types), {k.min_capability, k.max_capability},
          k.rung,           k.dispatchable != 0,         k.batched != 0,
          k.reference != 0, k.default_stream != 0};
}

}  // namespace gemm
