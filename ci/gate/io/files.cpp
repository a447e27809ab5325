// Reading within the size limit, and writing by rename.
#include "io/files.hpp"

#include <iconv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <numeric>

#include "io/error.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void check_size(const std::string& path, std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return;
  refuse("{}: larger than the limit of {} MiB; run fewer cases or repetitions per file", path,
         max_file_bytes >> 20);
}

std::string read_bytes(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse("{}: cannot be read: {}", path, std::strerror(errno));
  std::string bytes;
  std::error_code is_a_stream;
  if (const auto size = fs::file_size(path, is_a_stream); !is_a_stream) {
    check_size(path, size);
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> block{};
  while (!std::feof(file.get())) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get())) refuse("{}: cannot be read: {}", path, std::strerror(errno));
    check_size(path, bytes.size() + count);
    bytes.append(block.data(), count);
  }
  return bytes;
}

// Google Benchmark copies labels byte for byte, so what is not text is dropped and not refused.
std::string to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse("this system cannot read {}; save the file as ASCII", encoding);
  }
  std::string text;
  std::array<char, 1 << 16> block{};
  char* in = bytes.data();
  for (std::size_t in_left = bytes.size(), before = 0; in_left > 0 && in_left != before;) {
    before = in_left;
    char* out = block.data();
    std::size_t out_left = block.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    text.append(block.data(), out);
  }
  iconv_close(converter);
  return text;
}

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

std::string read_text(const std::string& path) {
  std::string bytes = read_bytes(path);
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
    return to_utf8(std::move(bytes), "UTF-16");
  }
  const bool ascii =
      std::accumulate(bytes.begin(), bytes.end(), '\0', std::bit_or<char>()) >> 7 == 0;
  return ascii ? std::move(bytes) : to_utf8(std::move(bytes), "UTF-8");
}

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
