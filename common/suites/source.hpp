// Where a suite comes from: the program itself, a table in a file, or a cuBLAS log.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "suites/shape.hpp"

namespace gemm::suites {

/// The text of each CSV file in this folder, by its name without the extension.
const std::map<std::string, std::string_view>& builtin_suites();
/// With commas between them.
std::string builtin_suite_names();

/// A built-in suite's name wins over a file's; "./standard" names the file.
std::vector<Shape> read_suite(const std::string& name_or_path, const Warn& warn = {});

}  // namespace gemm::suites
