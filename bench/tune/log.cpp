#include "tune/log.hpp"

#include <fmt/format.h>

#include "suites/text.hpp"
#include "tune/gpu_facts.hpp"

namespace gemm::tune {

std::string log_rows(const suites::Case& item, const std::vector<Measured>& measured,
                     std::optional<double> peer_us, measure::Cache cache, const Device& gpu) {
  constexpr int log_version = 1;
  const Problem& p = item.problem;
  const std::string first =
      fmt::format("{},{},{},{},{},{},{},{}", tuning_key(p), to_string(p.types), transposes_of(p),
                  p.m, p.n, p.k, p.batch, item.kernel);
  const std::string last =
      fmt::format("{},{},{},{},{}", peer_us ? fmt::format("{:.3f}", *peer_us) : "", log_version,
                  cache == measure::Cache::warm ? "warm" : "cold", suites::csv_field(gpu.name),
                  facts_text(gpu));
  std::string rows;
  for (const Measured& m : measured) {
    rows += fmt::format("{},{},{:.3f},{:.3f},{},{}\n", first, m.config, m.estimated_us, m.us,
                        m.launches, last);
  }
  return rows;
}

}  // namespace gemm::tune
