#include "app/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace gemm::bench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

bool is_special(const fs::path& path) {
  std::error_code unknown;
  return fs::is_other(path, unknown);
}

/// A link is followed, not replaced.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

fs::path draft_of(const fs::path& target) {
  return target.string() + '.' + std::to_string(getpid()) + ".part";
}

/// Returns errno, or 0.
int write_file(const fs::path& path, const std::string& text, bool sync) {
  FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                       std::fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
  const int error = written ? 0 : errno;
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

void require_writable(const fs::path& path) {
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) refuse(path, EISDIR);
  if (fs::exists(path, unknown) && access(path.c_str(), W_OK) != 0) refuse(path, errno);
  if (is_special(path)) return;
  const fs::path draft = draft_of(target_of(path));
  const int error = write_file(draft, "\n", false);
  std::remove(draft.c_str());
  if (error != 0) refuse(path, error);
}

void write_output(const fs::path& path, const std::string& text) {
  if (is_special(path)) {
    if (const int error = write_file(path, text, false)) refuse(path, error);
    return;
  }
  const fs::path target = target_of(path), draft = draft_of(target);
  int error = write_file(draft, text, true);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  std::remove(draft.c_str());
  refuse(path, error);
}

fs::path path_for_incomplete(const fs::path& path) {
  std::error_code unknown;
  if (!fs::is_regular_file(path, unknown) || fs::is_empty(path, unknown)) return path;
  return fs::path(path).replace_extension(".incomplete" + path.extension().string());
}

}  // namespace gemm::bench
