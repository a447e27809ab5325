// The results and context of a run, and their text in Google Benchmark's formats.
#pragma once

#include <string>
#include <vector>

#include "output/result.hpp"

namespace gemm::bench {

struct Report {
  Json context = Json::object();
  std::vector<Result> results;
  bool complete = true;
};

std::string to_json(const Report& report, bool aggregates_only);
std::string to_csv(const Report& report, bool aggregates_only);

}  // namespace gemm::bench
