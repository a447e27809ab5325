// The reference's launches cover the product once, in the order of K, and each is short.
#include "oracle/reference_parts.hpp"

#include <gtest/gtest.h>

#include <random>

namespace gemm::oracle::reference {
namespace {

TEST(ReferenceParts, CoverEachTileOnceInShortLaunches) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
    const int64_t tiles = 1 + below(5000), k = i == 0 ? 0 : below(70'000);
    const int sm_count = 1 + below(150);
    std::vector<int64_t> reached(tiles, -1);
    for (const Part& part : parts_of(tiles, k, sm_count)) {
      const int64_t waves = (part.tiles + sm_count - 1) / sm_count;
      ASSERT_LE(waves * 128 * 128 * (part.end_k - part.first_k), int64_t{1} << 29);
      for (int64_t tile = part.first_tile; tile < part.first_tile + part.tiles; ++tile) {
        ASSERT_EQ(reached.at(tile), part.first_k == 0 ? -1 : part.first_k);
        reached[tile] = part.end_k;
      }
    }
    ASSERT_EQ(reached, std::vector(tiles, k));
  }
}

}  // namespace
}  // namespace gemm::oracle::reference
