// The rows and context of a run, and their text in Google Benchmark's formats. See docs/results.md.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "app/result.hpp"

namespace gemm::bench {

struct Row {
  std::string run_name;
  int64_t family_index = 0, repetitions = 1, repetition_index = 0, iterations = 1;
  std::string aggregate_name, aggregate_unit;  // empty for a repetition
  double time = 0;
  std::string time_unit;
  Status status = Status::measured;
  std::string message;
  Facts facts;
};

struct Report {
  std::string library_context = "{}";  // a JSON object: what Google Benchmark says of the host
  std::map<std::string, std::string> context;
  std::vector<Row> rows;
  bool complete = true;
};

/// Strictly valid, whatever the strings hold. Numbers that are not finite are left out.
std::string to_json(const Report& report, bool aggregates_only);
std::string to_csv(const Report& report, bool aggregates_only);

}  // namespace gemm::bench
