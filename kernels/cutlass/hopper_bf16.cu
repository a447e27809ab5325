// CUTLASS's persistent, warp-specialized Hopper kernel: 128x256x64 tiles in clusters of two.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "adapter.cuh"

namespace gemm::cutlass_peer {
namespace {

using Bf16 = cutlass::bfloat16_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Tile = cute::Shape<cute::_128, cute::_256, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;
constexpr int tma_bytes = 16;
constexpr int tma_elements = tma_bytes / sizeof(Bf16);

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float,
    float, Bf16, RowMajor, tma_elements, Bf16, RowMajor, tma_elements,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;

template <class LayoutB>
using MainLoop = typename cutlass::gemm::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, Bf16, RowMajor, tma_elements, Bf16, LayoutB, tma_elements, float, Tile,
    Cluster,
    cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;

template <class LayoutB>
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, MainLoop<LayoutB>, Epilogue>>;

/// A CuTe stride with `ld` in the one of its first two places that is not the constant 1.
template <class Stride>
Stride stride_of(int64_t ld) {
  Stride stride{};
  constexpr size_t place = cute::is_static_v<cute::tuple_element_t<0, Stride>> ? 1 : 0;
  cute::get<place>(stride) = ld;
  return stride;
}

template <class LayoutB>
void multiply(const Problem& p, const Operands& o, cudaStream_t stream) {
  using Product = typename Gemm<LayoutB>::GemmKernel;
  auto* c = static_cast<Bf16*>(o.c);
  const auto c_stride = stride_of<typename Product::StrideC>(p.ldc);
  typename Gemm<LayoutB>::Arguments arguments{
      cutlass::gemm::GemmUniversalMode::kGemm,
      {static_cast<int>(p.m), static_cast<int>(p.n), static_cast<int>(p.k)},
      {static_cast<const Bf16*>(o.a), stride_of<typename Product::StrideA>(p.lda),
       static_cast<const Bf16*>(o.b), stride_of<typename Product::StrideB>(p.ldb)},
      {{o.alpha, o.beta}, c, c_stride, c, c_stride}};
  check_cuda(cudaGetDevice(&arguments.hw_info.device_id), "finding the current device");
  arguments.hw_info.sm_count =
      cutlass::KernelHardwareInfo::query_device_multiprocessor_count(arguments.hw_info.device_id);
  arguments.scheduler.max_swizzle_size = 8;
  check(Gemm<LayoutB>::can_implement(arguments));
  check(Gemm<LayoutB>().run(arguments, nullptr, stream));
}

void hopper_bf16(const Problem& p, const Operands& o, cudaStream_t stream) {
  (p.trans_b ? multiply<ColumnMajor> : multiply<RowMajor>)(p, o, stream);
}

const Registration registration(within_limits({"cutlass", Types::bf16, hopper_bf16})
                                    .architectures(Architectures::hopper())
                                    .multiples(1, tma_elements, tma_elements)
                                    .alignment(tma_bytes));

}  // namespace
}  // namespace gemm::cutlass_peer
