// What is known of a case once it has run: its rows of the result file. See docs/results.md.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "job/job.hpp"

namespace gemm::bench {

using Json = nlohmann::ordered_json;

/// The key of a case that was skipped since its own inputs or reference failed.
inline constexpr const char* operation_error = "operation_error";

enum class Status {
  measured,
  skipped,  // declined, or without its GPU
  failed,   // wrong, crashed or hung
};

/// The worker sends it as the text of this same JSON.
struct Result {
  Json rows = Json::array();  // the repetitions and their aggregates; or one row without a time

  Status status() const;
  /// Why there is no time; for a measured case, a remark or nothing.
  std::string message() const;
  void add_to_message(const std::string& text);
  /// The case's string under this key; empty if it has none.
  std::string text(const char* key) const;
  /// The median of the repetitions.
  std::optional<double> typical(const char* key) const;
};

/// What a row has of its own. The rest follows from its case.
struct RowHead {
  int64_t repetitions = 1, repetition_index = 0, iterations = 1;
  std::string aggregate_name = {}, aggregate_unit = {};  // empty for a repetition
  double time = 0;                                       // in the run's unit
};

/// A row of Job::tasks[task], in Google Benchmark's order of keys.
Json make_row(const Job& job, size_t task, const RowHead& head, Status status,
              const std::string& message);

Result without_time(const Job& job, size_t task, Status status, const std::string& message);

/// Strictly valid, whatever the strings hold.
std::string dump(const Json& json, int indent = -1);

}  // namespace gemm::bench
