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

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// One indented item a line, for a message; a long list is cut short.
std::string listing(const std::vector<std::string>& items);

// "1 case", "2 cases".
std::string count_of(std::size_t count, std::string_view noun);

// "12.35 us", in the unit that suits it; "-" for NaN.
std::string format_time(double microseconds);

// "+3.10%" for 0.031.
std::string format_change(double fraction);

// Control characters, which could forge a line or drive a terminal, become spaces.
std::string one_line(std::string_view text);

// For XML, HTML and SVG, in text and in attributes.
std::string escape_xml(std::string_view text);

}  // namespace gemm::gate
