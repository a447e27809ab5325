#include "suites/passed_over.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gemm::suites {

constexpr size_t max_causes = 4;

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void PassedOver::add(int line, const std::string& cause) {
  ++count_;
  const auto is_same = [&](const Cause& known) { return known.text == cause; };
  if (causes_.size() <= max_causes && std::none_of(causes_.begin(), causes_.end(), is_same))
    causes_.push_back({line, causes_.size() < max_causes ? cause : "other causes"});
}

std::string PassedOver::text(std::string_view noun) const {
  std::string all = "passed over " + count_of(count_, noun);
  for (const Cause& cause : causes_)
    all +=
        fmt::format("{} from line {}: {}", &cause == &first() ? ',' : ';', cause.line, cause.text);
  return all;
}

}  // namespace gemm::suites
