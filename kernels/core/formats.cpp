// Looks values up in the tables of formats, epilogues and scales.
#include <string>

#include "gemm/elements.hpp"

namespace gemm {
namespace {

template <class Table, class Enum>
const auto& row_of(const Table& table, Enum value, gemm_status status, const char* field,
                   const char* type) {
  if (static_cast<size_t>(value) < table.size()) return table[static_cast<size_t>(value)];
  throw Error(status, std::string(field) + " is " + std::to_string(static_cast<int>(value)) +
                          ", not a " + type + " value");
}

}  // namespace

const TypesFacts& facts_of(Types types) {
  return row_of(types_table, types, GEMM_BAD_TYPES, "types", "gemm_types");
}

const WeightsFacts& facts_of(Weights weights) {
  return row_of(weights_table, weights, GEMM_BAD_WEIGHTS, "weights", "gemm_weights");
}

const OutputFacts& facts_of(OutputType out) {
  return row_of(outputs_table, out, GEMM_BAD_OUT, "out", "gemm_output");
}

const EpilogueFacts& facts_of(Epilogue epilogue) {
  return row_of(all_epilogues, epilogue, GEMM_BAD_EPILOGUE, "epilogue", "gemm_epilogue");
}

std::string_view to_string(Scales scales) {
  static constexpr std::array<std::string_view, all_scales.size()> names = {"none", "tensor", "row",
                                                                            "block"};
  return row_of(names, scales, GEMM_BAD_SCALES, "scales", "gemm_scales");
}

std::optional<Types> parse_types(std::string_view name) {
  for (const Types types : all_types) {
    if (to_string(types) == name) return types;
  }
  return std::nullopt;
}

int size_of(Element element) {
  return with_element(element,
                      [](auto row) -> int { return sizeof(typename decltype(row)::Type); });
}

int codes_in(Element element) { return facts_of(element).codes; }

}  // namespace gemm
