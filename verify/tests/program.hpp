// Runs one of the project's programs as a user would, for tests that lie beside it.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace gemm::tests {

struct Output {
  int code = -1;
  std::string text;  // standard output and standard error
};

/// Put before a command whose times a test judges: see test_clock.cpp.
inline constexpr const char* on_test_clock =
    R"( LD_LIBRARY_PATH="$BIN${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" LD_PRELOAD=libtest_clock.so )";

/// A test that works in an empty folder of its own.
class ProgramTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string folder = ::testing::TempDir() + "gemm_test_XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    folder_ = folder;
    // They are for this program's tests, and gemm_verify would obey them too.
    unsetenv("GTEST_TOTAL_SHARDS");
    unsetenv("GTEST_SHARD_INDEX");
    setenv("FOLDER", folder.c_str(), 1);
    setenv("BIN", std::filesystem::read_symlink("/proc/self/exe").parent_path().c_str(), 1);
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// A shell command. The programs are on its PATH, and "$BIN" holds the packs.
  static Output run(const std::string& command) {
    const std::string line = R"(cd "$FOLDER" && PATH="$BIN:$PATH" && { )" + command + "; } 2>&1";
    FILE* pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor)
    Output output;
    if (pipe == nullptr) return output;
    for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe))
      output.text += static_cast<char>(c);
    output.code = WEXITSTATUS(pclose(pipe));
    return output;
  }

  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder_ / name).rdbuf();
    return text.str();
  }

 private:
  std::filesystem::path folder_;
};

inline ::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

/// Whether the command ended with `code` and said `part`.
inline ::testing::AssertionResult ends(const Output& output, int code, const std::string& part) {
  if (output.code == code) return contains(output.text, part);
  return ::testing::AssertionFailure() << "exit code " << output.code << ":\n" << output.text;
}

}  // namespace gemm::tests
