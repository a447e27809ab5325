#include "provenance/flags.hpp"

#include <regex.h>

#include <array>

#include "plumbing/text.hpp"

namespace gemm::provenance {
namespace {

/// A POSIX extended expression; <regex> would triple this library's build time.
class Pattern {
 public:
  explicit Pattern(const char* expression) { regcomp(&regex_, expression, REG_EXTENDED); }
  ~Pattern() { regfree(&regex_); }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;

  /// Where the first group ends in the first match; npos without one.
  size_t group_end(const std::string& text) const {
    std::array<regmatch_t, 2> match{};
    if (regexec(&regex_, text.c_str(), match.size(), match.data(), 0) != 0) return text.npos;
    return static_cast<size_t>(match[1].rm_eo);
  }

 private:
  regex_t regex_{};
};

bool is_diagnostic(const std::string& flag) {
  // -Wl, -Wa and -Wp pass flags on to other tools.
  static const Pattern diagnostic(
      "^((-X(compiler|ptxas)=)?"
      "(,?(-W[a-zA-Z][^,]+|-w|-v|--verbose|--warn[^,]*|--diag-[^,]*=[0-9,]*))+)$");
  return diagnostic.group_end(flag) != flag.npos;
}

/// A path may hold spaces and commas, so it is taken to run up to the next flag of a list.
std::string without_paths(std::string flag) {
  static const Pattern before_path("((^|[=,:@ \"'])(-[A-Z]|-i[a-z]+)?)(/|~[-_a-z0-9]*/|\\.\\./)");
  for (size_t start = before_path.group_end(flag); start != flag.npos;
       start = before_path.group_end(flag)) {
    flag.replace(start, flag.find(",-", start) - start, "...");
  }
  return flag;
}

}  // namespace

std::string portable_flags(const std::vector<std::string_view>& flags) {
  std::string words;
  for (const std::string_view text : flags) {
    const std::string flag(text);
    if (flag.empty() || is_diagnostic(flag)) continue;
    const std::string word = without_paths(flag);
    if (!words.empty()) words += ' ';
    words += word.find(' ') == word.npos ? word : plumbing::shell_word(word);
  }
  return words;
}

}  // namespace gemm::provenance
