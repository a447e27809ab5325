// Whole files in and out.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gemm::gate {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;

// The content of a UTF-8 or UTF-16 file or pipe, as valid UTF-8.
std::string read_text(const std::string& path);

// Creates missing folders. If it fails or is interrupted, an earlier file at `path` is untouched.
void write_text(const std::string& path, std::string_view text);

bool is_folder(const std::string& path);
bool has_content(const std::string& path);
bool same_file(const std::string& a, const std::string& b);

}  // namespace gemm::gate
