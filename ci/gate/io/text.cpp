// Small string helpers, and the way that figures are written everywhere.
#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gemm::gate {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string listing(const std::vector<std::string>& items) {
  constexpr std::size_t most = 30;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    text += "\n  " + one_line(items[i]);
  }
  if (items.size() > most) text += fmt::format("\n  and {} more", items.size() - most);
  return text;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_time(double microseconds) {
  if (std::isnan(microseconds)) return "-";
  const auto with_unit = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value < 10 ? 3 : (value < 100 ? 2 : 1), unit);
  };
  if (microseconds < 1) return with_unit(microseconds * 1e3, "ns");
  if (microseconds < 1e3) return with_unit(microseconds, "us");
  if (microseconds < 1e6) return with_unit(microseconds / 1e3, "ms");
  return with_unit(microseconds / 1e6, "s");
}

std::string format_change(double fraction) {
  return fmt::format("{:+.{}f}%", fraction * 100, std::abs(fraction) < 0.09995 ? 2 : 1);
}

std::string one_line(std::string_view text) {
  std::string line(text);
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7F; };
  std::replace_if(line.begin(), line.end(), is_control, ' ');
  return line;
}

std::string escape_xml(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array<std::string_view, 5> entities = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string escaped;
  for (const char c : one_line(text)) {
    const std::size_t found = special.find(c);
    escaped += found == std::string_view::npos ? std::string_view(&c, 1) : entities[found];
  }
  return escaped;
}

}  // namespace gemm::gate
