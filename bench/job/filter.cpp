#include "job/filter.hpp"

#include <array>
#include <stdexcept>

#include "suites/text.hpp"

namespace gemm::bench {

Filter::Filter(const std::string& expression) {
  if (expression.empty() || expression == "all") return;
  inverted_ = expression[0] == '-';
  auto regex = std::make_unique<regex_t>();
  const char* pattern = expression.c_str() + (inverted_ ? 1 : 0);
  if (const int error = regcomp(regex.get(), pattern, REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 200> cause{};
    regerror(error, regex.get(), cause.data(), cause.size());
    throw std::invalid_argument("--benchmark_filter " + suites::quote(expression) +
                                " is not a regular expression: " + cause.data());
  }
  regex_.reset(regex.release(), [](regex_t* compiled) {
    regfree(compiled);
    delete compiled;
  });
}

bool Filter::matches(const std::string& case_name) const {
  if (!regex_) return true;
  const auto found_in = [&](const std::string& text) {
    return regexec(regex_.get(), text.c_str(), 0, nullptr, 0) == 0;
  };
  return (found_in(case_name) || found_in(case_name + name_suffix)) != inverted_;
}

}  // namespace gemm::bench
