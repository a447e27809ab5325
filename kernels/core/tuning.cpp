#include "gemm/tuning.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <vector>

#include "gemm/error.hpp"

namespace gemm {
namespace {

constexpr size_t max_file_bytes = size_t{64} << 20;
constexpr std::string_view sm_count_key = "# sm_count";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

/// The lines of a table that carry something, as fields.
class Lines {
 public:
  Lines(std::string_view text, const std::string& source)
      : lines_(split(text, '\n')), source_(source) {}

  /// Empty at the end of the text.
  std::vector<std::string_view> next() {
    while (number_ < lines_.size()) {
      std::string_view line = lines_[number_++];
      line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
      if (line.empty()) continue;
      auto fields = split(line, '\t');
      if (line.front() != '#') return fields;
      if (fields.size() == 2 && fields[0] == sm_count_key)
        sm_count_ = number<int>(fields[1], "sm_count");
    }
    return {};
  }

  /// As the lines so far have stated it; else 0.
  int sm_count() const { return sm_count_; }

  std::string_view value_of(const std::string& key) {
    const auto fields = next();
    if (fields.size() != 2 || fields[0] != key) fail("expected \"" + key + "\", a tab and a value");
    return fields[1];
  }

  template <class T>
  T number(std::string_view field, const char* name) const {
    T value{};
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
    if (error != std::errc() || end != field.data() + field.size() || !std::isfinite(value) ||
        value < 0) {
      fail(std::string(name) + " is \"" + std::string(field) + "\", not a number from 0 up");
    }
    return value;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(GEMM_BAD_TUNING_TABLE, source_ + ':' + std::to_string(number_) + ": " + cause);
  }

 private:
  std::vector<std::string_view> lines_;
  const std::string& source_;
  size_t number_ = 0;
  int sm_count_ = 0;
};

std::string two_decimals(double value) {
  std::array<char, 320> text{};
  const auto result =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, 2);
  return {text.data(), result.ptr};
}

}  // namespace

TuningTable parse_tuning_table(std::string_view text, const std::string& source) {
  if (text.substr(0, byte_order_mark.size()) == byte_order_mark) {
    text.remove_prefix(byte_order_mark.size());
  }
  Lines lines(text, source);
  const int version = lines.number<int>(lines.value_of("gemm-tuning"), "the format version");
  if (version != TuningTable::format_version) {
    lines.fail("the format version is " + std::to_string(version) + ", and this release reads " +
               std::to_string(TuningTable::format_version) + "; use a newer release");
  }
  TuningTable table;
  table.gpu = lines.value_of("gpu");
  table.capability = lines.number<int>(lines.value_of("capability"), "capability");
  for (auto fields = lines.next(); !fields.empty(); fields = lines.next()) {
    if (fields.size() != 4) lines.fail("expected problem, kernel, config and time, between tabs");
    const TuningEntry entry{std::string(fields[2]), lines.number<double>(fields[3], "the time")};
    if (!table.entries.emplace(std::pair(fields[0], fields[1]), entry).second) {
      lines.fail("a second entry for this problem and kernel; keep one");
    }
  }
  table.sm_count = lines.sm_count();
  return table;
}

TuningTable read_tuning_table(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && text.size() <= max_file_bytes) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (text.size() > max_file_bytes) {
    throw Error(GEMM_BAD_TUNING_TABLE, path + ": over 64 MiB, the limit for a tuning table");
  }
  if (!file.eof()) throw Error(GEMM_BAD_TUNING_TABLE, path + ": " + std::strerror(errno));
  return parse_tuning_table(text, path);
}

std::string to_string(const TuningTable& table) {
  std::string text = "gemm-tuning\t" + std::to_string(TuningTable::format_version) + "\ngpu\t" +
                     table.gpu + "\ncapability\t" + std::to_string(table.capability) + '\n';
  if (table.sm_count > 0)
    text += std::string(sm_count_key) + '\t' + std::to_string(table.sm_count) + '\n';
  text += "# problem\tkernel\tconfig\ttime_us\n";
  for (const auto& [key, entry] : table.entries) {
    text += key.first + '\t' + key.second + '\t' + entry.config + '\t' +
            two_decimals(entry.time_us) + '\n';
  }
  return text;
}

}  // namespace gemm
