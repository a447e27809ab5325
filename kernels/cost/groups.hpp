// What to expect of rows that fall into groups at random, since planning does not know their sizes.
#pragma once

#include <cmath>

#include "gemm/problem.hpp"

namespace gemm::cost {

/// The share of the groups that have any rows; 1 without groups.
inline double filled_share(const Problem& p) {
  if (p.groups == 0) return 1;
  return 1 - std::pow(1 - 1 / static_cast<double>(p.groups), static_cast<double>(p.m));
}

}  // namespace gemm::cost
