// Reading within the size limit, and converting what is not ASCII.
#include "io/text_file.hpp"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <numeric>

#include "io/error.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

void check_size(const std::string& path, std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return;
  refuse("{}: larger than the limit of {} MiB; run fewer cases or repetitions per file", path,
         max_file_bytes >> 20);
}

bool is_ascii(std::string_view bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), '\0', std::bit_or<char>()) >> 7 == 0;
}

// Google Benchmark copies labels byte for byte, so what is not text is dropped and not refused.
iconv_t open_converter(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) != -1) return converter;
  refuse("this system cannot read {}; save the file as ASCII", encoding);
}

}  // namespace

TextFile::TextFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
  if (!file_) refuse("{}: cannot be read: {}", path_, std::strerror(errno));
  std::error_code is_a_stream;
  const auto size = std::filesystem::file_size(path_, is_a_stream);
  if (!is_a_stream) check_size(path_, size);
}

bool TextFile::append_block(std::string& text) {
  const bool is_first = bytes_read_ == 0;
  if (!read_block()) return false;
  if (is_first) is_utf16_ = starts_with(bytes_, "\xFF\xFE") || starts_with(bytes_, "\xFE\xFF");
  if (is_utf16_ || !is_ascii(bytes_)) {
    convert_into(text);
  } else {
    text += bytes_;
    bytes_.clear();
  }
  return true;
}

bool TextFile::read_block() {
  if (std::feof(file_.get())) return false;
  const std::size_t kept = bytes_.size();
  bytes_.resize(kept + text_block_bytes);
  const std::size_t count = std::fread(&bytes_[kept], 1, text_block_bytes, file_.get());
  if (std::ferror(file_.get())) refuse("{}: cannot be read: {}", path_, std::strerror(errno));
  bytes_.resize(kept + count);
  bytes_read_ += count;
  check_size(path_, bytes_read_);
  return count > 0;
}

void TextFile::convert_into(std::string& text) {
  if (!converter_) converter_.reset(open_converter(is_utf16_ ? "UTF-16" : "UTF-8"));
  std::array<char, text_block_bytes> block{};
  char* in = bytes_.data();
  std::size_t in_left = bytes_.size();
  for (std::size_t before = 0; in_left > 0 && in_left != before;) {
    before = in_left;
    char* out = block.data();
    std::size_t out_left = block.size();
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    text.append(block.data(), out);
  }
  bytes_.erase(0, bytes_.size() - in_left);
}

}  // namespace gemm::gate
