// How the loader makes a pack of a Python file.
#pragma once

#include <filesystem>

#include "gemm/pack.h"

/// Exported by libgemm_python.so, and called once for each copy of it. `library_folder` is the
/// original's.
extern "C" GEMM_EXPORT gemm_status gemm_python_open(const char* file, const char* library_folder,
                                                    const gemm_pack** pack);

namespace gemm {

/// Throws std::runtime_error.
const gemm_pack* open_python_pack(const std::filesystem::path& file,
                                  const std::filesystem::path& library);

}  // namespace gemm
