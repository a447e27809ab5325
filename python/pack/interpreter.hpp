// The python3 on PATH: as a child process, and inside this one. Neither needs its headers.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "bridge.hpp"

namespace gemm::python {

struct Interpreter {
  std::string executable, library;
  std::string package_folder;  // holds gemm_suite
};

/// Imports the file in a child process, since that may start CUDA, which must not happen before a
/// fork. Throws an Error if it cannot be imported.
nlohmann::json describe(const std::string& file, const std::string& package_folder);

/// Starts the interpreter unless it runs already, has it import `table.file`, and fill the table.
void connect(const Interpreter& interpreter, Table& table);

}  // namespace gemm::python
