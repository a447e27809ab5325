// Reads gemm_tune's logs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gemm/device.hpp"
#include "gemm/problem.hpp"

namespace gemm::fit {

/// One kernel's candidates for one problem on one GPU.
struct Search {
  Device device;
  Problem problem;
  std::string kernel;
  std::map<std::string, double> measured_us;  // the shortest of each configuration
};

/// As gemm_bench times it: row-major, with any weights packed beforehand.
inline Problem as_timed(const Problem& problem) {
  Problem timed = as_row_major(problem);
  timed.packed = timed.weights != Weights::none;
  return timed;
}

/// Throws, with the file and line.
std::vector<Search> read_logs(const std::vector<std::string>& paths);

}  // namespace gemm::fit
