// Writes a file so that no failure or interruption harms the one that was there.
#pragma once

#include <string>
#include <string_view>

namespace gemm::plumbing {

/// Throws now if write_output could not create the file later. It leaves no trace.
void require_writable(const std::string& path);

/// Replaces the file in one step, through a link and with the same permissions. A device, a pipe
/// or /dev/stdout is written in place. Throws std::system_error ("cannot write <path>: <cause>").
void write_output(const std::string& path, std::string_view text);

}  // namespace gemm::plumbing
