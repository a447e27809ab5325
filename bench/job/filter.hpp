// --benchmark_filter, applied before anything runs, so that shards and refusals know the cases.
#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace gemm::bench {

/// What Google Benchmark appends to a case's name.
inline constexpr const char* name_suffix = "/iterations:1/manual_time";

/// An extended regular expression. Empty and "all" match everything; a leading "-" inverts.
class Filter {
 public:
  /// Throws std::invalid_argument for a bad expression.
  explicit Filter(const std::string& expression);

  /// Looks at the name with and without its suffix, so that "$" can follow either.
  bool matches(const std::string& case_name) const;

 private:
  std::shared_ptr<regex_t> regex_;
  bool inverted_ = false;
};

}  // namespace gemm::bench
