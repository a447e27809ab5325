// Cuts the reference product into short launches, since a display's watchdog ends one that lasts
// some seconds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gemm::oracle::reference {

struct Part {
  int64_t first_tile, tiles, first_k, end_k;
};

/// An SM gets at most 2^29 products in each. The slowest do two in a cycle, and so need about 0.2
/// s.
inline std::vector<Part> parts_of(int64_t tiles, int64_t k, int sm_count) {
  constexpr int64_t most_k = 2048;
  const int64_t most_tiles = int64_t{16} * sm_count;
  std::vector<Part> parts;
  for (int64_t tile = 0; tile < tiles; tile += most_tiles) {
    for (int64_t first = 0; first == 0 || first < k; first += most_k)
      parts.push_back(
          {tile, std::min(most_tiles, tiles - tile), first, std::min(first + most_k, k)});
  }
  return parts;
}

}  // namespace gemm::oracle::reference
