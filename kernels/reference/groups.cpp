#include "reference/groups.hpp"

#include <algorithm>

namespace gemm::reference {
namespace {

template <class Pointer>
void advance(Pointer& pointer, int& alignment, Element element, int64_t elements) {
  const auto* bytes = static_cast<const char*>(pointer) + elements * size_of(element);
  pointer = const_cast<char*>(bytes);
  alignment = alignment_of(bytes);
}

}  // namespace

std::vector<Group> groups_in(const Problem& p, const int32_t* offsets) {
  std::vector<Group> groups;
  for (int64_t index = 0, first = 0; index < p.groups; ++index) {
    const int64_t end = std::clamp<int64_t>(offsets[index], first, p.grouped_rows());
    if (end > first) groups.push_back({index, first, end - first});
    first = end;
  }
  return groups;
}

std::vector<Group> groups_in(const Problem& p, const Operands& o, cudaStream_t stream) {
  if (o.host_offsets != nullptr) return groups_in(p, o.host_offsets);
  std::vector<int32_t> offsets(static_cast<size_t>(p.groups));
  check_cuda(cudaMemcpyAsync(offsets.data(), o.offsets, offsets.size() * sizeof(int32_t),
                             cudaMemcpyDefault, stream),
             "fetching the groups' offsets");
  check_cuda(cudaStreamSynchronize(stream), "fetching the groups' offsets");
  return groups_in(p, offsets.data());
}

bool cublas_takes_groups(const Problem& p) {
  const bool starts_anywhere = p.weights_in_a || p.trans_a;
  return p.types != Types::f16_acc16 && p.output() == p.a().element && !starts_anywhere &&
         p.a().rows_aligned(16) && p.b().rows_aligned(16) && p.c().rows_aligned(16);
}

Part part_of(const Problem& whole, const Operands& operands, const Group& group) {
  Part part{whole, operands};
  Problem& p = part.problem;
  Operands& o = part.operands;
  const int64_t row = p.weights_in_a ? 0 : group.first, col = p.weights_in_a ? group.first : 0;
  const int64_t of_a = p.weights_in_a ? group.index : 0, of_b = p.weights_in_a ? 0 : group.index;
  advance(o.a, p.align_a, p.a().element, of_a * p.stride_a + row * (p.trans_a ? 1 : p.lda));
  advance(o.b, p.align_b, p.b().element, of_b * p.stride_b + col * (p.trans_b ? p.ldb : 1));
  advance(o.c, p.align_c, p.c().element, row * p.ldc + col);
  o.scale_a += p.scale_a().offset(of_a, row, 0);
  o.scale_b += p.scale_b().offset(of_b, col, 0);
  (p.weights_in_a ? p.n : p.m) = group.size;
  p.groups = 0;
  return part;
}

}  // namespace gemm::reference
