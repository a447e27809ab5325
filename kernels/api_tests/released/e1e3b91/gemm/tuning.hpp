// A tuning table: the fastest measured configuration of each kernel for each problem, on one GPU.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace gemm {

struct TuningEntry {
  std::string config;
  double time_us = 0;
};

/// Its text is tab-separated: "gemm-tuning <version>", "gpu <name>", "capability <90>", then one
/// "<problem> <kernel> <config> <time_us>" a line. Blank lines and "#" lines are passed over.
struct TuningTable {
  static constexpr int format_version = 1;

  std::string gpu;
  int capability = 0;
  /// Keyed by to_string(row-major problem) and the kernel's name.
  std::map<std::pair<std::string, std::string>, TuningEntry> entries;
};

/// Throws GEMM_BAD_TUNING_TABLE with "<source>:<line>: <cause>".
TuningTable parse_tuning_table(std::string_view text, const std::string& source);
TuningTable read_tuning_table(const std::string& path);
std::string to_string(const TuningTable& table);

}  // namespace gemm
