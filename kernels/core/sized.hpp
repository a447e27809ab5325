// Structs of the C interfaces that start with their own size, and only grow at their end.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "gemm/error.hpp"

namespace gemm {

/// What an older caller lacks is 0. What a newer one adds must be 0 too, or it would be ignored.
template <class Struct>
Struct read_sized(const Struct& given, const char* name) {
  Struct known;
  std::memset(&known, 0, sizeof known);
  std::memcpy(&known, &given, std::min<size_t>(given.size, sizeof known));
  const auto* bytes = reinterpret_cast<const char*>(&given);
  for (size_t i = sizeof known; i < given.size; ++i) {
    if (bytes[i] == 0) continue;
    throw Error(GEMM_UNSUPPORTED, std::string(name) + " sets a field that this version lacks");
  }
  return known;
}

}  // namespace gemm
