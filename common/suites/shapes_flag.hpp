// Reads the shapes that are given on the command line.
#pragma once

#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

/// One value of --shapes: "MxNxK" or a square's size, then any "/key:value". A size may be a range,
/// "FIRST..LAST" (doubling) or "FIRST..LAST+STEP".
std::vector<Shape> parse_shapes(std::string_view text);

}  // namespace gemm::suites
