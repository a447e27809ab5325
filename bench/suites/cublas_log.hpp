// Reads the products of a real workload from the log of cuBLAS or of cuBLASLt.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

bool is_cublas_log(std::string_view text);

struct LoggedShapes {
  std::vector<Shape> shapes;  // distinct, in row-major terms, labelled with their number of calls
  int passed_over = 0;        // calls in types that the suite lacks, or cut short
};

LoggedShapes parse_cublas_log(std::string_view text, const std::string& source);

}  // namespace gemm::suites
