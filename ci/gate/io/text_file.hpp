// A UTF-8 or UTF-16 file or pipe, read a block at a time as valid UTF-8.
#pragma once

#include <iconv.h>

#include <cstddef>
#include <memory>
#include <string>

#include "io/files.hpp"

namespace gemm::gate {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;
constexpr std::size_t text_block_bytes = std::size_t{64} << 10;

class TextFile {
 public:
  explicit TextFile(std::string path);

  const std::string& path() const { return path_; }

  // False once the file has ended.
  bool append_block(std::string& text);

 private:
  struct CloseConverter {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  bool read_block();
  void convert_into(std::string& text);

  std::string path_;
  File file_;
  std::size_t bytes_read_ = 0;
  std::string bytes_;  // Between blocks, the start of a character that the next one completes
  bool is_utf16_ = false;
  std::unique_ptr<void, CloseConverter> converter_;
};

}  // namespace gemm::gate
