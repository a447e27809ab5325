// Reads a suite file: a table with commas, semicolons or tabs. See docs/suites.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

/// `text` is UTF-8 without a byte-order mark. Errors read "<source>:<line>: <cause>".
std::vector<Shape> parse_table(std::string_view text, const std::string& source);

}  // namespace gemm::suites
