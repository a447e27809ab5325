// Writing whole files, and asking about them.
#pragma once

#include <string>
#include <string_view>

namespace gemm::gate {

// Creates missing folders. If it fails or is interrupted, an earlier file at `path` is untouched.
void write_text(const std::string& path, std::string_view text);

bool is_folder(const std::string& path);
bool has_content(const std::string& path);
bool same_file(const std::string& a, const std::string& b);

// Waits for other processes that read and then replace the file at `path`, and keeps them waiting.
class UpdateLock {
 public:
  explicit UpdateLock(const std::string& path);
  ~UpdateLock();
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;

 private:
  int folder_;
};

}  // namespace gemm::gate
