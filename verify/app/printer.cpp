// A GoogleTest listener that sums up by check, by reason for skipping and by types.
#include "app/printer.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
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

std::string some_of(const std::set<std::string>& names, const char* noun) {
  constexpr size_t most_named = 6;
  if (names.size() > most_named) return fmt::format("{} {}", names.size(), noun);
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

class CompactPrinter : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    if (result.Failed()) fmt::print("FAILED {}.{}\n", test.test_suite_name(), test.name());
    for (int i = 0; i < result.total_part_count(); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      if (part.failed()) fmt::print("  {}\n", text_of(part));
    }
    launches_ += property(result, "launches");
    std::fflush(stdout);
  }

  void OnTestSuiteEnd(const testing::TestSuite& suite) override {
    fmt::print("{:<15}{:>4} passed{:>4} failed{:>4} skipped{:>7} launches{:>6.1f} s\n",
               suite.name(), suite.successful_test_count(), suite.failed_test_count(),
               suite.skipped_test_count(), launches_,
               static_cast<double>(suite.elapsed_time()) / 1000);
    launches_ = 0;
  }

  double launches_ = 0;
};

struct Summary {
  struct Skipped {
    std::set<std::string> checks, kernels;
  };

  void add(const testing::TestInfo& test) {
    const testing::TestResult& result = *test.result();
    const std::string name = test.name();
    for (int i = 0; i < result.total_part_count(); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      if (!part.skipped()) continue;
      Skipped& group = skipped[std::string(text_of(part))];
      group.checks.insert(test.test_suite_name());
      group.kernels.insert(name);
    }
    if (const double error = property(result, "max_error"); error > 0) {
      auto& largest = largest_errors[name.substr(0, name.find('/'))];
      largest = std::max(largest, {error, name});
    }
  }

  std::map<std::string, Skipped> skipped;                                // by reason
  std::map<std::string, std::pair<double, std::string>> largest_errors;  // by types
};

}  // namespace

void print_summary(const Remarks& remarks) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  Summary summary;
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) summary.add(*suite.GetTestInfo(j));
  }
  if (!summary.largest_errors.empty()) fmt::print("Largest errors, as fractions of the allowed:\n");
  for (const auto& [types, largest] : summary.largest_errors) {
    fmt::print("  {:.2f} {}\n", largest.first, largest.second);
  }
  if (!remarks.not_tested.empty()) fmt::print("Not tested:\n");
  for (const auto& [reason, kernels] : remarks.not_tested) {
    fmt::print("  {}: {}\n", some_of(kernels, "kernels"), reason);
  }
  for (const auto& [reason, group] : summary.skipped) {
    fmt::print("Skipped tests of {} ({}): {}\n", some_of(group.kernels, "kernels"),
               some_of(group.checks, "checks"), reason);
  }
  if (const char* shards = std::getenv("GTEST_TOTAL_SHARDS"); shards && std::stoi(shards) > 1) {
    fmt::print("Only one in {} tests ran, since GTEST_TOTAL_SHARDS is set\n", shards);
  }
  for (const auto& [name, advice] : remarks.advice) {
    fmt::print("Wrong: {}{}{}\n", name, advice.empty() ? "" : "; ", advice);
  }
  fmt::print("{} passed, {} failed, {} skipped in {:.1f} s\n", all.successful_test_count(),
             all.failed_test_count(), all.skipped_test_count(),
             static_cast<double>(all.elapsed_time()) / 1000);
}

void install_compact_printer() {
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new CompactPrinter);
}

}  // namespace gemm::verify
