// The shared-memory layouts hold every chunk once, and fragments are read without bank conflicts.
#include "tensor/shared_layout.hpp"

#include <gtest/gtest.h>

#include <set>

namespace gemm::tensor {
namespace {

template <class Layout>
class SwizzledLayout : public ::testing::Test {};

template <int element_bytes, int width, int k_bytes, bool k_major>
using Of = Swizzled<OperandTile<element_bytes, width, k_bytes, k_major>>;

using Layouts =
    ::testing::Types<Of<2, 16, 64, true>, Of<2, 128, 128, true>, Of<4, 32, 512, true>,
                     Of<2, 16, 256, false>, Of<2, 32, 64, false>, Of<2, 128, 128, false>,
                     Of<4, 16, 256, false>, Of<4, 128, 128, false>>;
TYPED_TEST_SUITE(SwizzledLayout, Layouts);

TYPED_TEST(SwizzledLayout, GivesEveryChunkItsOwnPlace) {
  std::set<uint32_t> places;
  for (int row = 0; row < TypeParam::rows; ++row) {
    for (int chunk = 0; chunk < TypeParam::row_chunks; ++chunk) {
      places.insert(TypeParam::offset(row, chunk));
    }
  }
  EXPECT_EQ(places.size() * 16, TypeParam::bytes);
  EXPECT_EQ(*places.rbegin() + 16, TypeParam::bytes);
}

TYPED_TEST(SwizzledLayout, SpreadsEachReadOverAllBanks) {
  const int read_chunks = TypeParam::read_by_words ? 2 : 1;
  const int read_rows = 8 / read_chunks;
  for (int row = 0; row < TypeParam::rows; row += read_rows) {
    for (int chunk = 0; chunk < TypeParam::row_chunks; chunk += read_chunks) {
      std::set<uint32_t> banks;
      for (int i = 0; i < 8; ++i) {
        banks.insert(TypeParam::offset(row + i / read_chunks, chunk + i % read_chunks) % 128);
      }
      ASSERT_EQ(banks.size(), 8U) << "row " << row << ", chunk " << chunk;
    }
  }
}

}  // namespace
}  // namespace gemm::tensor
