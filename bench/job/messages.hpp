// Printing. It never throws: a closed or full standard output must not cost the result file.
#pragma once

#include <cstdio>
#include <string>

namespace gemm::bench {

inline void print(FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

inline void print_note(const std::string& text) { print(stderr, "gemm_bench: " + text + '\n'); }

}  // namespace gemm::bench
