// The names of the distributions.
#include "oracle/distribution.hpp"

#include <array>
#include <cstddef>

namespace gemm::oracle {

std::string_view to_string(Distribution distribution) {
  constexpr std::array<std::string_view, 8> names = {"normal",        "integers",   "positive",
                                                     "near_identity", "wide_range", "subnormal",
                                                     "huge",          "non_finite"};
  return names.at(static_cast<size_t>(distribution));
}

}  // namespace gemm::oracle
