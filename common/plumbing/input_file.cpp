#include "plumbing/input_file.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace gemm::plumbing {
namespace {

std::string read_bytes(const std::string& path, std::size_t max_mib) {
  const auto require_within_limit = [&](std::uintmax_t size) {
    if (size <= max_mib << 20) return;
    throw FileTooLarge(path + ": larger than the limit of " + std::to_string(max_mib) + " MiB");
  };
  std::string bytes;
  std::error_code is_a_stream;
  if (const auto size = std::filesystem::file_size(path, is_a_stream); !is_a_stream) {
    require_within_limit(size);
    bytes.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    require_within_limit(bytes.size() + file.gcount());
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return bytes;
}

}  // namespace

std::string read_text(const std::string& path, std::size_t max_mib) {
  using namespace rapidjson;
  std::string bytes = read_bytes(path, max_mib);
  MemoryStream source(bytes.data(), bytes.size());
  AutoUTFInputStream<unsigned, MemoryStream> in(source);
  if (in.GetType() == kUTF8) {
    bytes.erase(0, in.HasBOM() ? 3 : 0);
    return bytes;
  }
  StringBuffer out;
  while (in.Peek() != 0 || source.Tell() < bytes.size()) {
    if (!Transcoder<AutoUTF<unsigned>, UTF8<>>::Transcode(in, out)) {
      throw std::invalid_argument(path + " is not valid UTF-16; save it as UTF-8");
    }
  }
  return {out.GetString(), out.GetSize()};
}

}  // namespace gemm::plumbing
