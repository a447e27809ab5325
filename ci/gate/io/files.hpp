// Writing whole files, and asking about them.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace gemm::gate {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Creates missing folders. If it fails or is interrupted, an earlier file at `path` is untouched.
void write_text(const std::string& path, std::string_view text);

bool is_folder(const std::string& path);
bool has_content(const std::string& path);
bool same_file(const std::string& a, const std::string& b);

}  // namespace gemm::gate
