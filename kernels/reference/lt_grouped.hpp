// cuBLASLt's own call for groups, whose sizes it reads on the device. Hopper has it from
// cuBLAS 13.4.
#pragma once

#include <vector>

#include "reference/groups.hpp"
#include "reference/lt_matmul.hpp"

namespace gemm::reference {

/// The contents of GroupLists, in words of a pointer's size.
std::vector<const void*> list_groups(const Problem& problem, const Operands& operands,
                                     const std::vector<Group>& groups);

/// Where they lie once those words are at `first`.
GroupLists lists_at(void** first, size_t count);

/// Adds nothing if the library that was loaded lacks the call, or declines the problem.
void add_grouped_calls(Offer& offer, const Problem& problem, const Device& device);

}  // namespace gemm::reference
