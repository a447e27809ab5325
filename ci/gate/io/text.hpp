// Small string helpers, and the way that figures are written everywhere.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gemm::gate {

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator);

// One indented item a line, for a message; a long list is cut short.
std::string listing(const std::vector<std::string>& items);

// "1 case", "2 cases".
std::string count_of(std::size_t count, std::string_view noun);

// "12.35 us", in the unit that suits it; "-" for NaN.
std::string format_time(double microseconds);

// "+3.10%" for 0.031.
std::string format_change(double fraction);

// "3.1%" for the logarithm of 1.031 or of 0.969.
std::string format_size(double log_change);

// To so many significant digits.
double rounded(double value, int digits);

// Without the bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);

// The same, with spaces for the characters that could forge a line, drive a terminal or break XML.
std::string one_line(std::string_view text);

// The lines of a message such as a traceback, each through `one_line`, without the blank ones. A
// long message loses its middle.
std::vector<std::string> lines_of(std::string_view text);

}  // namespace gemm::gate
