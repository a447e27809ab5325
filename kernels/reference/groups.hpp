// A grouped product as one plain product for each group, for kernels that plan on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "gemm/kernel.hpp"

namespace gemm::reference {

/// Rows of op(A), or with Problem::weights_in_a columns of op(B).
struct Group {
  int64_t index, first, size;
};

/// Those that are not empty. `offsets` are on the host, and count as the GPU's kernels count them.
std::vector<Group> groups_in(const Problem& problem, const int32_t* offsets);

/// Without Operands::host_offsets, it waits for the stream and fetches the offsets.
std::vector<Group> groups_in(const Problem& problem, const Operands& operands, cudaStream_t stream);

/// In one call. That cannot see the pointers, and takes them for aligned.
bool cublas_takes_groups(const Problem& p);

struct Part {
  Problem problem;
  Operands operands;
};

/// For a row-major problem without an epilogue.
Part part_of(const Problem& whole, const Operands& operands, const Group& group);

}  // namespace gemm::reference
