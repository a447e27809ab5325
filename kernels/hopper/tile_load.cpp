#include "hopper/tile_load.hpp"

#include <algorithm>

#include "device/math.hpp"
#include "hopper/tensor_map.hpp"

namespace gemm::hopper {

TileLoad make_tile_load(const RepackedOperand& operand, const void* data, int extent, int sharers, bool as_tf32) {
  constexpr int swizzle_rows = 8;
  const Storage& s = operand.result;
  TileLoad load{};
  load.k_major = operand.k_major();
  load.batched = has_batches(s);
  load.sharers = sharers;
  load.row_elements = row_bytes / size_of(s.element);
  const auto used = static_cast<int>(std::min<int64_t>(extent, load.k_major ? s.rows : s.cols));
  const int rows = load.k_major ? round_up(used, swizzle_rows * sharers) : load.row_elements;
  load.boxes = load.k_major ? 1 : ceil_div(used, load.row_elements);
  load.slice_rows = rows / sharers;
  load.bytes = load.boxes * rows * row_bytes;
  load.map = make_tensor_map(
      s, data,
      {load.row_elements, load.slice_rows, CU_TENSOR_MAP_SWIZZLE_128B, as_tf32});
  return load;
}

const char* tma_obstacle(const Problem& problem, const Repack& repack) {
  const bool fits = within_tma_range(repack.a.result) && within_tma_range(repack.b.result) &&
                    within_tma_range(problem.c());
  return fits ? nullptr : "a size or a stride is beyond TMA's range";
}

}  // namespace gemm::hopper
