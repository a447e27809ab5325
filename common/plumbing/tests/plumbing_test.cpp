// Reading, writing, splitting and quoting.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "plumbing/input_file.hpp"
#include "plumbing/median.hpp"
#include "plumbing/output_file.hpp"
#include "plumbing/text.hpp"

namespace gemm::plumbing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class Files : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  auto file_count() const { return std::distance(fs::directory_iterator(folder_), {}); }

  std::string reread(const std::string& bytes) const {
    write_output(path("file"), bytes);
    return read_text(path("file"), 1);
  }

 private:
  std::string folder_ = testing::TempDir() + "gemm_plumbing_XXXXXX";
};

TEST_F(Files, EveryEncodingGivesTheSameText) {
  const std::string text = "a\xC2\xB5\xF0\x9F\x98\x80z";
  EXPECT_EQ(reread(text), text);
  EXPECT_EQ(reread("\xEF\xBB\xBF" + text), text);
  EXPECT_EQ(reread("\xFF\xFE\x61\0\xB5\0\x3D\xD8\0\xDEz\0"s), text);
  EXPECT_EQ(reread("\xFE\xFF\0\x61\0\xB5\xD8\x3D\xDE\0\0z"s), text);
  EXPECT_THROW(reread("\xFF\xFEz\0\x3D\xD8z\0"s), std::invalid_argument);
}

TEST_F(Files, OtherBytesStayAsTheyAre) {
  for (const std::string& bytes : {""s, "x"s, "caf\xE9,1"s, "a log\0\0 goes on"s}) {
    EXPECT_EQ(reread(bytes), bytes);
  }
}

TEST_F(Files, RefusesWhatIsTooLargeOrUnreadable) {
  EXPECT_EQ(reread(std::string(1 << 20, 'x')).size(), 1U << 20);
  EXPECT_THROW(reread(std::string((1 << 20) + 1, 'x')), FileTooLarge);
  EXPECT_THROW(read_text("/dev/zero", 1), FileTooLarge);
  EXPECT_THROW(read_text(path("absent"), 1), std::system_error);
  EXPECT_THROW(read_text(path("."), 1), std::system_error);
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  write_output(path("file"), "old");
  fs::permissions(path("file"), fs::perms::owner_all);
  fs::create_symlink("file", path("link"));
  write_output(path("link"), "new");
  EXPECT_EQ(read_text(path("file"), 1), "new");
  EXPECT_EQ(fs::status(path("file")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Files, AFailedWriteIsNoticedAndLeavesNothing) {
  require_writable(path("file"));
  fs::create_directory(path("folder"));
  for (const char* name : {"folder", "absent/file"}) {
    EXPECT_THROW(require_writable(path(name)), std::system_error) << name;
    EXPECT_THROW(write_output(path(name), "text"), std::system_error) << name;
  }
  EXPECT_THROW(write_output("/dev/full", "text"), std::system_error);
  EXPECT_EQ(file_count(), 1);
}

TEST(Text, SplitKeepsEmptyParts) {
  EXPECT_EQ(split(",a,,b,", ','), (std::vector<std::string_view>{"", "a", "", "b", ""}));
  EXPECT_EQ(split("", ',').size(), 1U);
}

TEST(Text, ShellWordQuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(shell_word("./f32/batch:2,x"), "./f32/batch:2,x");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $HOME"), R"('it'\''s $HOME')");
}

TEST(Median, OfOddEvenAndNoValues) {
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
  EXPECT_TRUE(std::isnan(median({})));
}

}  // namespace
}  // namespace gemm::plumbing
