#include "suites/source.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <system_error>

#include "plumbing/input_file.hpp"
#include "suites/cublas_log.hpp"
#include "suites/table.hpp"
#include "suites/text.hpp"

namespace gemm::suites {
namespace {

constexpr size_t max_table_mib = 8, max_log_mib = 256;

std::invalid_argument too_large(const std::string& path) {
  return std::invalid_argument(
      fmt::format("{} is too large: a table may have {} MiB and a cuBLAS log {} MiB", path,
                  max_table_mib, max_log_mib));
}

/// Without a terminal's colour codes, and with plain spaces for a web page's no-break ones.
std::string as_typed(std::string text) {
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\x1B' && text[i + 1] == '[') {
      const size_t end = text.find_first_not_of("0123456789;", i + 2);
      if (end != std::string::npos && text[end] == 'm') {
        i = end;
        continue;
      }
    }
    if (text[i] == '\xC2' && text[i + 1] == '\xA0') text[++i] = ' ';
    text[size++] = text[i];
  }
  text.resize(size);
  return text;
}

std::string read_file(const std::string& path) {
  try {
    return as_typed(plumbing::read_text(path, max_log_mib));
  } catch (const plumbing::FileTooLarge&) {
    throw too_large(path);
  } catch (const std::system_error& error) {
    throw std::invalid_argument(
        fmt::format("cannot read the suite {}: {}; the built-in suites are {}", path,
                    error.code().message(), builtin_suite_names()));
  }
}

}  // namespace

std::string builtin_suite_names() {
  std::string names;
  for (const auto& suite : builtin_suites()) append_item(names, suite.first);
  return names;
}

std::vector<Shape> read_suite(const std::string& name_or_path, const Warn& warn) {
  const auto builtin = builtin_suites().find(name_or_path);
  if (builtin != builtin_suites().end()) return parse_table(builtin->second, name_or_path, warn);
  const std::string text = read_file(name_or_path);
  if (is_cublas_log(text)) return parse_cublas_log(text, name_or_path, warn);
  if (text.size() > max_table_mib << 20) throw too_large(name_or_path);
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument(name_or_path + " is not UTF-8 text; save it as CSV");
  }
  return parse_table(text, name_or_path, warn);
}

}  // namespace gemm::suites
