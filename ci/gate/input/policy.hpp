// How much slower each case may get.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gemm::gate {

struct Policy {
  struct Override {
    std::string pattern;
    double percent = 0;

    bool matches(const std::string& case_name) const;
  };

  double percent = 2;
  std::vector<Override> overrides;

  // As a fraction. The last override that matches wins.
  double threshold(const std::string& case_name) const;
};

// `path` may be empty. `percent` replaces the file's default, but not its overrides.
Policy load_policy(const std::string& path, std::optional<double> percent);

}  // namespace gemm::gate
