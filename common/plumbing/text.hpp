// Cutting text up, and quoting it for a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemm::plumbing {

/// One more part than there are separators. The parts point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

/// `text` as one word of a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

}  // namespace gemm::plumbing
