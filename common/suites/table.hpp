// Reads a suite file: our own table, or another tool's. See docs/suites.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

/// `text` is UTF-8 without a byte-order mark. Errors read "<source>:<line>: <cause>".
std::vector<Shape> parse_table(std::string_view text, const std::string& source,
                               const Warn& warn = {});

}  // namespace gemm::suites
