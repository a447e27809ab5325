// Runs gemm_bench as a user would, and reads its results with a strict JSON parser.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tests/program.hpp"

namespace gemm::tests {

class GemmBench : public ProgramTest {
 protected:
  using Json = nlohmann::json;

  /// The changed build of the paced pack, briefly, at 8x8x8.
  static constexpr const char* paced_flags =
      R"( --load="$BIN"/libpaced_changed.so --shapes=8 --benchmark_min_time=9x )";

  static Output paced(const std::string& flags, const std::string& before = "") {
    return run(before + on_test_clock + "gemm_bench --benchmark_out=out.json" + paced_flags +
               flags);
  }

  Json results(const std::string& file = "out.json") const { return Json::parse(read(file)); }

  /// The last row whose name holds `part`, leaving out aggregates but the median.
  Json row(const std::string& part) const {
    Json found;
    const Json rows = results()["benchmarks"];
    for (const Json& candidate : rows) {
      if (candidate.value("aggregate_name", "median") != "median") continue;
      if (contains(candidate["name"], part)) found = candidate;
    }
    EXPECT_FALSE(found.is_null()) << "no row for " << part;
    return found;
  }
};

}  // namespace gemm::tests
