// The middle of some figures.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

namespace gemm::plumbing {

/// NaN for no values.
inline double median(std::vector<double> values) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2] / 2 + values[values.size() / 2] / 2;
}

}  // namespace gemm::plumbing
