// The names of cases: Google Benchmark's suffixes, and the parts of gemm_bench's names.
#include "input/case_name.hpp"

#include <algorithm>
#include <cstdlib>

#include "io/text.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

// /threads:N is not here: it makes another case.
constexpr std::array<std::string_view, 7> suffixes = {
    "iterations:", "repeats:",  "min_time:",   "min_warmup_time:",
    "manual_time", "real_time", "process_time"};

bool is_suffix(std::string_view part) {
  return std::any_of(suffixes.begin(), suffixes.end(), [&](std::string_view suffix) {
    return suffix.back() == ':' ? starts_with(part, suffix) : part == suffix;
  });
}

// For POSIX extended expressions, where escaping any other character is an error.
std::string escape_regex(std::string_view text) {
  constexpr std::string_view special = R"(.[\()*+?{|^$)";
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

double parse_size(std::string_view text) {
  const bool digits = text.find_first_not_of("0123456789") == std::string::npos;
  return digits && text.size() < 19 ? std::strtod(std::string(text).c_str(), nullptr) : 0;
}

}  // namespace

std::string without_suffixes(const std::string& run_name) {
  std::string_view name = run_name;
  const auto last_part = [&] {
    const std::size_t slash = name.rfind('/');
    return slash == std::string_view::npos ? std::string_view() : name.substr(slash + 1);
  };
  if (starts_with(last_part(), "threads:")) name.remove_suffix(last_part().size() + 1);
  const std::string threads = run_name.substr(name.size());
  while (is_suffix(last_part())) name.remove_suffix(last_part().size() + 1);
  return std::string(name) + threads;
}

std::string filter_for(const std::vector<const Case*>& cases) {
  if (cases.empty()) return {};
  std::vector<std::string> names;
  names.reserve(cases.size());
  for (const Case* item : cases) {
    const bool is_prefix = starts_with(item->run_name, item->name);
    names.push_back(escape_regex(is_prefix ? item->name : item->run_name));
  }
  const std::string any_suffix = join({suffixes.begin(), suffixes.end()}, "|");
  return "^(" + join(names, "|") + ")(/(" + any_suffix + ")[0-9.]*)*$";
}

std::optional<CaseName> parse_case_name(const std::string& name) {
  const std::vector<std::string_view> parts = plumbing::split(name, '/');
  if (parts.size() < 4) return std::nullopt;
  const std::vector<std::string_view> sizes = plumbing::split(parts[3], 'x');
  if (sizes.size() != 3) return std::nullopt;
  const std::vector<std::string> words(parts.begin(), parts.end());
  CaseName parsed{words[0], words[1], words[2], words[3], {}};
  for (std::size_t i = 4; i < words.size(); ++i) parsed.options += "/" + words[i];
  parsed.m = parse_size(sizes[0]);
  parsed.n = parse_size(sizes[1]);
  parsed.k = parse_size(sizes[2]);
  if (parsed.m * parsed.n * parsed.k == 0) return std::nullopt;
  return parsed;
}

}  // namespace gemm::gate
