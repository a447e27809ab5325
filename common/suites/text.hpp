// Words and numbers as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemm::suites {

/// Without spaces, no-break ones too, at either end.
std::string_view trim(std::string_view text);
/// Removes the first line from `text` and gives it without its ending: LF, CR LF or CR.
std::string_view take_line(std::string_view& text);
bool starts_with(std::string_view text, std::string_view start);
bool ends_with(std::string_view text, std::string_view end);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// `parts` has a space between each two.
bool contains_any(std::string_view text, std::string_view parts);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// `words` has a space between each two.
bool is_one_of(std::string_view word, std::string_view words);
/// Its letters and digits in lower case: "Trans_A" gives "transa".
std::string keyword(std::string_view text);
/// In quotes, shortened to whole characters and without control characters, for a message.
std::string quote(std::string_view text);
/// One CSV field, quoted if need be, which no spreadsheet takes for a formula.
std::string csv_field(std::string_view text);

/// Whether it is a whole number from 0 up, in a form that parse_whole() takes.
bool is_count(std::string_view text);

/// These throw std::invalid_argument with a sentence that starts with `name`.
/// "4096", "4096.0", "4.096E+03" and "4,096" are all 4096; "4.096", "1,000" and "4.10E+03" are
/// ambiguous.
int64_t parse_whole(std::string_view name, std::string_view text, int64_t least);
/// A finite number with a decimal point or comma.
float parse_real(std::string_view name, std::string_view text);

/// Adds to a list with commas.
void append_item(std::string& list, std::string_view item);

/// Distinct items for a message, in the order in which they first came, cut short if they are many.
class ShortList {
 public:
  void add(const std::string& item);
  bool empty() const { return items_.empty(); }
  std::string text() const;

 private:
  std::vector<std::string> items_;
};

/// Up to three of `known` that are few edits from `word`, as "a, b, c"; empty if none is.
std::string nearest(std::string_view word, const std::vector<std::string>& known);

}  // namespace gemm::suites
