// Writing by rename.
#include "io/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "io/error.hpp"

namespace gemm::gate {
namespace {

namespace fs = std::filesystem;

bool write_all(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

bool write_file(const std::string& path, std::string_view text) {
  const File file(std::fopen(path.c_str(), "wb"));
  // A pipe or a device cannot be synchronized, which is no fault.
  return file && write_all(file.get(), text) && (fsync(fileno(file.get())) == 0 || errno == EINVAL);
}

bool replace_file(const std::string& path, std::string_view text) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(path, error);  // Writes through a link, not over it.
  if (error) target = path;
  fs::create_directories(target.parent_path(), error);
  const std::string draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  if (write_file(draft, text) && std::rename(draft.c_str(), target.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  fs::remove(draft, error);
  errno = cause;
  return false;
}

}  // namespace

void write_text(const std::string& path, std::string_view text) {
  std::error_code error;
  bool written = false;
  if (path == "/dev/stdout") {
    written = write_all(stdout, text);
  } else {
    written = fs::is_other(path, error) ? write_file(path, text) : replace_file(path, text);
  }
  if (!written) refuse("{}: cannot be written: {}", path, std::strerror(errno));
}

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool has_content(const std::string& path) {
  std::error_code error;
  return fs::file_size(path, error) > 0 && !error;
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  return fs::equivalent(a, b, error);
}

}  // namespace gemm::gate
