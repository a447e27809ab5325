// The names of cases: Google Benchmark's suffixes, and the parts of gemm_bench's names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

// Drops the suffixes that say how a case was measured, such as /iterations:5 and /manual_time.
std::string without_suffixes(const std::string& run_name);

// A --benchmark_filter that selects these cases and no other; empty for none.
std::string filter_for(const std::vector<const Case*>& cases);

// <types>/<kernel>/<layout>/<M>x<N>x<K>[/key:value...]
struct CaseName {
  std::string types;
  std::string kernel;
  std::string layout;
  std::string shape;
  std::string options;  // With its leading slash
  double m = 0;
  double n = 0;
  double k = 0;

  bool is_cublas() const { return kernel == "cublas" || kernel == "cublaslt"; }
};

std::optional<CaseName> parse_case_name(const std::string& name);

}  // namespace gemm::gate
