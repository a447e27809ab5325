// The names of the distributions.
#include "oracle/distribution.hpp"

#include <array>
#include <cstddef>

namespace gemm::oracle {

std::string_view to_string(Distribution distribution) {
  constexpr std::array<std::string_view, 9> names = {"normal",        "integers",  "positive",
                                                     "near_identity", "nan_lines", "non_finite",
                                                     "wide_range",    "subnormal", "huge"};
  return names.at(static_cast<size_t>(distribution));
}

}  // namespace gemm::oracle
