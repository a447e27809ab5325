#include "plumbing/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

namespace gemm::plumbing {
namespace {

namespace fs = std::filesystem;

// Where it is redirected to a file, opening it again would write over what was printed.
constexpr std::string_view standard_output = "/dev/stdout";

void check(const std::string& path, int error) {
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

bool is_special(const std::string& path) {
  std::error_code unknown;
  return path == standard_output || fs::is_other(path, unknown);
}

fs::path target_of(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? fs::path(path) : target;
}

fs::path draft_of(const fs::path& target) {
  return target.string() + '.' + std::to_string(getpid()) + ".part";
}

// These two return errno, or 0.
int write_all(std::FILE* file, std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  return written && std::fflush(file) == 0 ? 0 : errno;
}

int write_file(const fs::path& path, std::string_view text, bool sync) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  int error = write_all(file, text);
  if (error == 0 && sync && fsync(fileno(file)) != 0) error = errno;
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

void require_writable(const std::string& path) {
  std::error_code unknown;
  if (path == standard_output) return;
  if (fs::is_directory(path, unknown)) check(path, EISDIR);
  if (fs::exists(path, unknown) && access(path.c_str(), W_OK) != 0) check(path, errno);
  if (is_special(path)) return;
  const fs::path draft = draft_of(target_of(path));
  const int error = write_file(draft, "\n", false);
  std::remove(draft.c_str());
  check(path, error);
}

void write_output(const std::string& path, std::string_view text) {
  if (path == standard_output) return check(path, write_all(stdout, text));
  if (is_special(path)) return check(path, write_file(path, text, false));
  const fs::path target = target_of(path), draft = draft_of(target);
  int error = write_file(draft, text, true);
  std::error_code is_new;
  const fs::perms permissions = fs::status(target, is_new).permissions();
  if (!is_new) fs::permissions(draft, permissions, is_new);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) std::remove(draft.c_str());
  check(path, error);
}

}  // namespace gemm::plumbing
