// Writing whole files, and asking about them.
#include "io/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "io/error.hpp"
#include "plumbing/output_file.hpp"

namespace gemm::gate {
namespace {

namespace fs = std::filesystem;

// Of the file that a link names. Whoever uses the folder next reports a failure.
fs::path create_folder_of(const std::string& path) {
  std::error_code error;
  fs::path folder = fs::weakly_canonical(fs::absolute(path, error), error).parent_path();
  fs::create_directories(folder, error);
  return folder;
}

}  // namespace

void write_text(const std::string& path, std::string_view text) {
  create_folder_of(path);
  plumbing::write_output(path, text);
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

// The file itself is replaced, and its lock would go with it.
UpdateLock::UpdateLock(const std::string& path)
    : folder_(open(create_folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (folder_ >= 0 && flock(folder_, LOCK_EX) == 0) return;
  refuse("cannot write {}: its folder cannot be locked: {}", path, std::strerror(errno));
}

UpdateLock::~UpdateLock() { close(folder_); }

}  // namespace gemm::gate
