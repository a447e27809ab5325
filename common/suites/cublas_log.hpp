// Reads the products of a real workload from the log of cuBLAS or of cuBLASLt.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

bool is_cublas_log(std::string_view text);

/// The distinct products, in row-major terms, labelled with their number of calls.
std::vector<Shape> parse_cublas_log(std::string_view text, const std::string& source,
                                    const Warn& warn = {});

}  // namespace gemm::suites
