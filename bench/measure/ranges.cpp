#include "measure/ranges.hpp"

#include <nvtx3/nvtx3.hpp>

#include <algorithm>
#include <cctype>
#include <utility>

namespace gemm::measure {

std::string nvtx_name(std::string text) {
  const auto special = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
  std::replace_if(text.begin(), text.end(), special, '_');
  return text;
}

oracle::Launch in_ranges(oracle::Launch launch, const std::string& kernel, const Problem& problem) {
  return [launch = std::move(launch), outer = nvtx_name(kernel),
          inner = nvtx_name(to_string(problem))](const Operands& operands, CUstream_st* stream) {
    const nvtx3::scoped_range of_kernel(outer);
    const nvtx3::scoped_range of_problem(inner);
    launch(operands, stream);
  };
}

}  // namespace gemm::measure
