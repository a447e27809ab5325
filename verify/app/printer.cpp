// A GoogleTest listener that sums up by check, by reason for skipping and by types.
#include "app/printer.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace gemm::verify {
namespace {

double property(const testing::TestResult& result, std::string_view key) {
  for (int i = 0; i < result.test_property_count(); ++i) {
    if (result.GetTestProperty(i).key() == key) return std::stod(result.GetTestProperty(i).value());
  }
  return 0;
}

/// Without the "Failed" that GoogleTest puts before it.
std::string_view text_of(const testing::TestPartResult& part) {
  const std::string_view message = part.message();
  return part.failed() ? message.substr(message.find('\n') + 1) : message;
}

std::string some_of(const std::set<std::string>& names) {
  constexpr size_t most_named = 6;
  if (names.size() > most_named) return fmt::format("{} kernels", names.size());
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

class CompactPrinter : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    const std::string name = test.name();
    if (result.Failed()) {
      fmt::print("FAILED {}.{}\n", test.test_suite_name(), name);
      failed_.insert(name);
    }
    for (int i = 0; i < result.total_part_count(); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      if (part.failed()) fmt::print("  {}\n", text_of(part));
      if (part.skipped()) skipped_[std::string(text_of(part))].insert(name);
    }
    launches_ += property(result, "launches");
    if (const double error = property(result, "max_error"); error > 0) {
      auto& largest = largest_errors_[name.substr(0, name.find('/'))];
      largest = std::max(largest, {error, name});
    }
    std::fflush(stdout);
  }

  void OnTestSuiteEnd(const testing::TestSuite& suite) override {
    fmt::print("{:<15}{:>4} passed{:>4} failed{:>4} skipped{:>7} launches{:>6.1f} s\n",
               suite.name(), suite.successful_test_count(), suite.failed_test_count(),
               suite.skipped_test_count(), launches_,
               static_cast<double>(suite.elapsed_time()) / 1000);
    launches_ = 0;
  }

  void OnTestIterationEnd(const testing::UnitTest& all, int /*iteration*/) override {
    if (all.test_to_run_count() == 0) return;
    if (!largest_errors_.empty()) fmt::print("Largest errors, as fractions of the allowed:\n");
    for (const auto& [types, largest] : largest_errors_) {
      fmt::print("  {:.2f} {}\n", largest.first, largest.second);
    }
    for (const auto& [reason, names] : skipped_) {
      fmt::print("Skipped tests of {}: {}\n", some_of(names), reason);
    }
    for (const std::string& name : failed_) fmt::print("Wrong: {}\n", name);
    fmt::print("{} passed, {} failed, {} skipped in {:.1f} s\n", all.successful_test_count(),
               all.failed_test_count(), all.skipped_test_count(),
               static_cast<double>(all.elapsed_time()) / 1000);
  }

  double launches_ = 0;
  std::set<std::string> failed_;
  std::map<std::string, std::set<std::string>> skipped_;
  std::map<std::string, std::pair<double, std::string>> largest_errors_;
};

}  // namespace

void install_compact_printer() {
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new CompactPrinter);
}

}  // namespace gemm::verify
