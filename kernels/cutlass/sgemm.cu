// CUTLASS's multistage SGEMM without tensor cores, in its profiler's 256x128x8 tile.
#include <cutlass/gemm/device/gemm.h>

#include "adapter.cuh"

namespace gemm::cutlass_peer {
namespace {

using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class LayoutB>
using Sgemm = cutlass::gemm::device::Gemm<
    float, RowMajor, float, LayoutB, float, RowMajor, float, cutlass::arch::OpClassSimt,
    cutlass::arch::Sm80, GemmShape<256, 128, 8>, GemmShape<64, 64, 8>, GemmShape<1, 1, 1>,
    cutlass::epilogue::thread::LinearCombination<float, 1, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<8>, 4>;

template <class LayoutB>
void multiply(const Problem& p, const Operands& o, cudaStream_t stream) {
  auto* c = static_cast<float*>(o.c);
  const typename Sgemm<LayoutB>::Arguments arguments(
      {static_cast<int>(p.m), static_cast<int>(p.n), static_cast<int>(p.k)},
      {static_cast<const float*>(o.a), p.lda}, {static_cast<const float*>(o.b), p.ldb}, {c, p.ldc},
      {c, p.ldc}, {o.alpha, o.beta});
  check(Sgemm<LayoutB>()(arguments, nullptr, stream));
}

void sgemm(const Problem& p, const Operands& o, cudaStream_t stream) {
  (p.trans_b ? multiply<ColumnMajor> : multiply<RowMajor>)(p, o, stream);
}

const Registration registration(
    within_limits({"cutlass", Types::f32, sgemm}).architectures(Architectures::ampere_or_later()));

}  // namespace
}  // namespace gemm::cutlass_peer
