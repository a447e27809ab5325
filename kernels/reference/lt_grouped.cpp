#include "reference/lt_grouped.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <string>
#include <vector>

#include "device/math.hpp"
#include "reference/staging.hpp"

namespace gemm::reference {
namespace {

/// The lists of A, B and C follow cuBLASLt's own workspace.
constexpr size_t inputs = 3;
constexpr size_t words_per_group = inputs + ceil_div(3 * inputs * sizeof(int32_t), sizeof(void*));

size_t workspace_bytes(const Problem& p) {
  return peer_workspace_bytes + (words_per_group * p.groups + 1) * sizeof(void*);
}

void run(const Problem& p, int device, const cublasLtMatmulAlgo_t& algorithm, const Operands& o,
         const Queue& queue) {
  const std::vector<Group> groups = groups_in(p, o, queue.stream);
  if (groups.empty()) return;
  void* const first = static_cast<char*>(queue.workspace) + peer_workspace_bytes;
  put_pointers(list_groups(p, o, groups), first, queue.stream);
  const GroupLists lists = lists_at(static_cast<void**>(first), groups.size());
  Matmul(p, lists, device).run(algorithm, lists, queue);
}

}  // namespace

GroupLists lists_at(void** first, size_t count) {
  return {static_cast<int>(count), first, reinterpret_cast<const int32_t*>(first + inputs * count),
          reinterpret_cast<const float*>(first + words_per_group * count)};
}

std::vector<const void*> list_groups(const Problem& p, const Operands& o,
                                     const std::vector<Group>& groups) {
  const size_t count = groups.size();
  std::vector<const void*> words(words_per_group * count + 1);
  std::vector<int32_t> sizes(3 * inputs * count);
  for (size_t i = 0; i < count; ++i) {
    const auto [part, own] = part_of(p, o, groups[i]);
    const std::pair<Storage, const void*> matrices[] = {
        {part.a(), own.a}, {part.b(), own.b}, {part.c(), own.c}};
    for (size_t which = 0; which < inputs; ++which) {
      const auto& [storage, first] = matrices[which];
      words[which * count + i] = first;
      size_t list = 3 * which;
      for (const int64_t size : {storage.cols, storage.rows, storage.ld})
        sizes[list++ * count + i] = static_cast<int32_t>(size);
    }
  }
  const float scalars[] = {o.alpha, o.beta};
  std::memcpy(static_cast<void*>(&words[inputs * count]), sizes.data(),
              sizes.size() * sizeof(int32_t));
  std::memcpy(static_cast<void*>(&words.back()), scalars, sizeof scalars);
  return words;
}

void add_grouped_calls(Offer& offer, const Problem& p, const Device& device) {
  if (!Matmul::has_grouped_call() || !cublas_takes_groups(p) || size_of(p.a().element) != 2 ||
      std::max({p.m, p.n, p.k, p.lda, p.ldb, p.ldc}) > INT_MAX)
    return;
  // The heuristic does not read the lists.
  std::vector<void*> unread(words_per_group * p.groups + 1);
  const Matmul matmul(p, lists_at(unread.data(), p.groups), device.index);
  int count = 0;
  for (const auto& heuristic : matmul.heuristics(peer_workspace_bytes)) {
    const auto launch = [p, index = device.index, algorithm = heuristic.algo](const Operands& o,
                                                                              const Queue& queue) {
      run(p, index, algorithm, o, queue);
    };
    offer.candidates.push_back({"grouped" + std::to_string(count++), 0, workspace_bytes(p),
                                [launch] { return Plan{launch, {}}; }});
  }
}

}  // namespace gemm::reference
