// Words and numbers as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemm::suites {

/// Without spaces, no-break ones too, at either end.
std::string_view trim(std::string_view text);
/// Its letters and digits in lower case: "Trans_A" gives "transa".
std::string keyword(std::string_view text);
/// In quotes, shortened and without control characters, for a message.
std::string quote(std::string_view text);
/// One CSV field, quoted if need be, which no spreadsheet takes for a formula.
std::string csv_field(std::string_view text);

/// These throw std::invalid_argument with a sentence that starts with `name`.
/// "4096", "4096.0", "4.096E+03" and "4,096" are all 4096; "4.096" and "1,000" are ambiguous.
int64_t parse_whole(std::string_view name, std::string_view text, int64_t least);
/// A finite number with a decimal point or comma.
float parse_real(std::string_view name, std::string_view text);

/// Up to three of `known` that are few edits from `word`, as "a, b, c"; empty if none is.
std::string nearest(std::string_view word, const std::vector<std::string>& known);

}  // namespace gemm::suites
