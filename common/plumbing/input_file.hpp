// Reads a text file or a pipe, however it was saved.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace gemm::plumbing {

/// "<path>: larger than the limit of <N> MiB".
class FileTooLarge : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The text as UTF-8, without a byte-order mark. UTF-16 and UTF-32 are converted. Any other file
/// keeps its bytes, NULs and Latin-1 included.
///
/// Throws FileTooLarge, std::system_error ("cannot read <path>: <cause>"), or for broken UTF-16
/// std::invalid_argument.
std::string read_text(const std::string& path, std::size_t max_mib);

}  // namespace gemm::plumbing
