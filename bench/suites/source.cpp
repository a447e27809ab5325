#include "suites/source.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "suites/cublas_log.hpp"
#include "suites/table.hpp"

namespace gemm::suites {
namespace {

constexpr size_t max_table_mib = 8, max_log_mib = 256;

std::invalid_argument unreadable(const std::string& path) {
  const std::string cause = std::strerror(errno);
  std::string names;
  for (const auto& suite : builtin_suites()) names += (names.empty() ? "" : ", ") + suite.first;
  return std::invalid_argument(
      fmt::format("cannot read the suite {}: {}; the built-in suites are {}", path, cause, names));
}

/// Reads in pieces, so that pipes work too and an endless file is refused early.
std::string read_file(const std::string& path) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) throw unreadable(path);
  std::string text;
  std::array<char, 1 << 16> piece{};
  size_t limit_mib = max_table_mib;
  while (const size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    text.append(piece.data(), size);
    if (text.size() > limit_mib << 20 && is_cublas_log(text)) limit_mib = max_log_mib;
    if (text.size() > limit_mib << 20) {
      throw std::invalid_argument(
          fmt::format("{} is too large: a table may have {} MiB and a cuBLAS log {} MiB", path,
                      max_table_mib, max_log_mib));
    }
  }
  if (std::ferror(file.get()) != 0) throw unreadable(path);
  return text;
}

std::string from_utf16(std::string text, const std::string& path) {
  std::string converted(2 * text.size(), '\0');
  char *in = text.data(), *out = converted.data();
  size_t in_left = text.size(), out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) throw std::invalid_argument(path + " is not valid UTF-16; save it as UTF-8");
  converted.resize(converted.size() - out_left);
  return converted;
}

std::string read_text(const std::string& path) {
  std::string text = read_file(path);
  const auto starts_with = [&](const char* mark) { return text.rfind(mark, 0) == 0; };
  if (starts_with("\xFF\xFE") || starts_with("\xFE\xFF")) return from_utf16(std::move(text), path);
  if (starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos && !is_cublas_log(text)) {
    throw std::invalid_argument(path + " is not UTF-8 text; save it as CSV");
  }
  return text;
}

}  // namespace

std::vector<Shape> read_suite(const std::string& name_or_path,
                              const std::function<void(const std::string&)>& warn) {
  const auto builtin = builtin_suites().find(name_or_path);
  if (builtin != builtin_suites().end()) return parse_table(builtin->second, name_or_path);
  const std::string text = read_text(name_or_path);
  if (!is_cublas_log(text)) return parse_table(text, name_or_path);
  LoggedShapes log = parse_cublas_log(text, name_or_path);
  if (log.passed_over > 0 && warn) {
    warn(fmt::format("{}: passed over {} calls that are in other types or cut short", name_or_path,
                     log.passed_over));
  }
  return std::move(log.shapes);
}

}  // namespace gemm::suites
