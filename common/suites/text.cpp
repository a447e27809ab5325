#include "suites/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>

#include "plumbing/text.hpp"

namespace gemm::suites {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0", narrow_space = "\xE2\x80\xAF";

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<double> to_double(std::string_view text) {
  std::string plain(text.substr(text.rfind('+', 0) == 0 ? 1 : 0));
  std::replace(plain.begin(), plain.end(), ',', '.');
  double value = 0;
  const char* end = plain.data() + plain.size();
  const auto result = std::from_chars(plain.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The digits of a number such as "12,345,678", or nothing if `mark` does not group it so.
std::optional<std::string> ungroup(std::string_view text, std::string_view mark) {
  const size_t first = text.find(mark);
  if (first > 3 || !all_digits(text.substr(0, first)) || text[0] == '0') return std::nullopt;
  std::string digits(text.substr(0, first));
  for (text.remove_prefix(first); text.rfind(mark, 0) == 0; text.remove_prefix(mark.size() + 3)) {
    const std::string_view group = text.substr(mark.size(), 3);
    if (group.size() != 3 || !all_digits(group)) return std::nullopt;
    digits += group;
  }
  const bool zero_fraction = text == ".0" || text == ".00";
  return text.empty() || zero_fraction ? std::optional(digits) : std::nullopt;
}

/// Whether the one mark in the text may be a decimal mark as well as one between thousands.
bool ambiguous(std::string_view text) {
  if (text.size() < 5 || text.size() > 7) return false;
  const std::string_view tail = text.substr(text.size() - 4);
  return (tail[0] == '.' || tail == ",000") && ungroup(text, tail.substr(0, 1));
}

std::optional<double> to_whole(std::string_view text) {
  std::optional<double> value = to_double(text);
  for (const std::string_view mark : {{","}, {" "}, {"'"}, no_break_space, narrow_space}) {
    if (const auto digits = ungroup(text, mark)) value = to_double(*digits);
  }
  return value && *value == std::floor(*value) ? value : std::nullopt;
}

/// Whether an exponent stands for the last digits, as in the "1.31E+05" of a spreadsheet or the
/// "1.04858e+06" of printf. People and R write "1e5" and "1e+05" only for that very number.
bool is_rounded(std::string_view text) {
  const size_t e = text.find_first_of("eE"), mark = text.find_first_of(".,");
  if (e == std::string_view::npos || (mark > e && text.substr(e, 2) != "E+")) return false;
  const size_t decimals = mark < e ? e - mark - 1 : 0;
  return to_double(text.substr(e + 1)) > static_cast<double>(decimals);
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {{" "}, {"\t"}, {"\r"}, {"\n"}, no_break_space}) {
      if (starts_with(text, space)) text.remove_prefix(space.size());
      if (ends_with(text, space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const auto end =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line = text.substr(0, end - text.begin());
  text.remove_prefix(line.size());
  text.remove_prefix(starts_with(text, "\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

bool contains_any(std::string_view text, std::string_view parts) {
  const std::vector<std::string_view> all = plumbing::split(parts, ' ');
  return std::any_of(all.begin(), all.end(), [&](auto part) { return contains(text, part); });
}

bool is_one_of(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> all = plumbing::split(words, ' ');
  return std::find(all.begin(), all.end(), word) != all.end();
}

std::string keyword(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) word += static_cast<char>(std::tolower(c));
  }
  return word;
}

std::string quote(std::string_view text) {
  size_t longest = 80;
  while (longest > 0 && longest < text.size() && (text[longest] & 0xC0) == 0x80) --longest;
  std::string shown(text.substr(0, longest));
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0; };
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

std::string csv_field(std::string_view text) {
  const bool formula = text.find_first_of("=+-@") == 0;
  if (!formula && text.find_first_of(",;\t\"\r\n#") == std::string_view::npos) {
    return std::string(text);
  }
  std::string field = formula ? "\"'" : "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

bool is_count(std::string_view text) { return !ambiguous(text) && to_whole(text) >= 0; }

int64_t parse_whole(std::string_view name, std::string_view text, int64_t least) {
  const auto refuse = [&](const std::string& cause) {
    return std::invalid_argument(fmt::format("{} is {}, {}", name, quote(text), cause));
  };
  if (ambiguous(text)) throw refuse("which may be thousands or a fraction; write only its digits");
  const std::optional<double> value = to_whole(text);
  if (!value) throw refuse("not a whole number");
  if (*value < static_cast<double>(least)) {
    throw refuse(fmt::format("but must be at least {}", least));
  }
  if (*value > 0x1p48) throw refuse("more than any GPU can hold");
  if (is_rounded(text)) throw refuse("which may have lost its last digits; write all of them");
  return static_cast<int64_t>(*value);
}

float parse_real(std::string_view name, std::string_view text) {
  const std::optional<double> value = to_double(text);
  if (value && std::isfinite(static_cast<float>(*value))) return static_cast<float>(*value);
  throw std::invalid_argument(fmt::format("{} is {}, not a finite number", name, quote(text)));
}

void append_item(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

void ShortList::add(const std::string& item) {
  constexpr size_t longest = 100;
  if (items_.size() > longest || std::count(items_.begin(), items_.end(), item) > 0) return;
  items_.push_back(items_.size() < longest ? item : "and more");
}

std::string ShortList::text() const {
  std::string all;
  for (const std::string& item : items_) append_item(all, item);
  return all;
}

std::string nearest(std::string_view word, const std::vector<std::string>& known) {
  std::set<std::pair<size_t, std::string>> close;
  for (const std::string& name : known) {
    const size_t distance = edit_distance(word, name);
    if (distance <= 1 + word.size() / 3) close.emplace(distance, name);
  }
  std::string names;
  int count = 0;
  for (auto entry = close.begin(); entry != close.end() && count < 3; ++entry, ++count) {
    append_item(names, entry->second);
  }
  return names;
}

}  // namespace gemm::suites
