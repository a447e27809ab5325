// Writes a result file so that no failure or interruption harms the one that was there.
#pragma once

#include <filesystem>
#include <string>

namespace gemm::bench {

/// Throws now if write_output could not create the file later. It leaves no trace.
void require_writable(const std::filesystem::path& path);

/// Replaces the file in one step. A device or a pipe is written in place. Throws on any failure.
void write_output(const std::filesystem::path& path, const std::string& text);

/// Where an interrupted run goes: `path`, or "<stem>.incomplete<extension>" if that would replace
/// earlier results.
std::filesystem::path path_for_incomplete(const std::filesystem::path& path);

}  // namespace gemm::bench
