// Small string helpers, and the way that figures are written everywhere.
#include "io/text.hpp"

#include <fmt/format.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "plumbing/text.hpp"

namespace gemm::gate {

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

std::string format_size(double log_change) {
  return fmt::format("{:.1f}%", std::abs(std::expm1(std::min(log_change, 10.0))) * 100);
}

double rounded(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

std::string valid_utf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; })) {
    return std::string(text);
  }
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream rest(text.data(), text.size());
    unsigned character = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(rest, &character);
    if (is_valid) valid += text.substr(0, rest.Tell());
    text.remove_prefix(is_valid ? rest.Tell() : 1);
  }
  return valid;
}

std::string one_line(std::string_view text) {
  std::string line = valid_utf8(text);
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7F; };
  std::replace_if(line.begin(), line.end(), is_control, ' ');
  for (const std::string_view no_character : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = line.find(no_character, at)) != std::string::npos;) {
      line.replace(at, no_character.size(), no_character.size(), ' ');
    }
  }
  return line;
}

std::vector<std::string> lines_of(std::string_view text) {
  constexpr std::ptrdiff_t first_kept = 10, last_kept = 20;
  std::vector<std::string> lines;
  for (const std::string_view part : plumbing::split(text, '\n')) {
    std::string line = one_line(part);
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  const std::ptrdiff_t surplus = static_cast<std::ptrdiff_t>(lines.size()) - first_kept - last_kept;
  if (surplus > 1) {
    lines.insert(lines.erase(lines.begin() + first_kept, lines.end() - last_kept),
                 fmt::format("[{} more lines]", surplus));
  }
  return lines;
}

}  // namespace gemm::gate
