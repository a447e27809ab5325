#include "oracle/coding.hpp"

#include <tuple>
#include <utility>

namespace gemm::oracle {
namespace {

bool is_integer(Element element) { return facts_of(element).roundoff == 0; }

/// The least and how many. They keep every dequantized value within the other input's range.
std::pair<int, int> widest_exponents(Element scales, Types types) {
  if (facts_of(scales).largest < 1000) return {-4, 12};
  return input_element(types) == Element::f16 ? std::pair(-11, 6) : std::pair(-20, 40);
}

}  // namespace

Coding coding_of(const Format& format, const BlockGrid& blocks, Types types,
                 Distribution distribution, uint64_t key) {
  const ElementFacts facts = facts_of(format.element);
  const bool whole = drawn_from(distribution) == Distribution::integers;
  const bool full = distribution == Distribution::full_range;
  Coding coding{format.element, 1, 0, blocks, key};
  if (!facts.has_nan) {
    coding.largest = static_cast<float>(facts.largest);
    if (!whole && !full)
      coding.gain = distribution == Distribution::positive ? coding.largest : coding.largest / 3;
    if (is_integer(format.element) && !format.has_zero_points && !full) --coding.largest;
  }
  coding.powers_of_two = whole;
  std::tie(coding.least_exponent, coding.exponents) =
      whole  ? std::pair(0, 2)
      : full ? widest_exponents(blocks.element, types)
             : std::pair(-2 - std::ilogb(coding.gain), 3);
  if (format.has_zero_points) {
    // Whole numbers from -2 to 2 fit around each. Only the full range has lopsided blocks.
    coding.least_zero_point = full ? 0 : whole ? 2 : static_cast<int>(coding.largest / 3);
    coding.zero_points = static_cast<int>(coding.largest) + 1 - 2 * coding.least_zero_point;
  }
  return coding;
}

Magnitudes magnitudes_of(Element element, bool is_a) {
  const auto largest = static_cast<float>(facts_of(element).largest);
  if (const int top = std::ilogb(largest) - 1; size_of(element) == 1)
    return {top, 2 * top, largest};
  if (element != Element::f16) return {40, 80, largest};
  return is_a ? Magnitudes{10, 20, largest} : Magnitudes{-9, 6, largest};
}

bool has_lowest_codes(const Problem& p, Distribution distribution) {
  return distribution == Distribution::full_range &&
         (is_integer(p.a().element) || is_integer(p.b().element));
}

}  // namespace gemm::oracle
