// The wording of a wrong result.
#include "oracle/diagnosis.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace gemm::oracle {
namespace {

/// The indices along one direction of C at which errors lie.
struct Axis {
  const char* noun;
  const char* far_edge;
  Range range;
  int64_t size;

  bool whole() const { return range.first == 0 && range.last == size - 1; }

  std::string text() const {
    constexpr int64_t largest_tile = 256;
    const bool at_edge = far_edge != nullptr && range.last == size - 1 &&
                         size - range.first <= largest_tile && 2 * range.first >= size;
    const std::string edge = at_edge ? fmt::format(" (the {} edge)", far_edge) : "";
    if (range.first == range.last) return fmt::format("{} {}{}", noun, range.first, edge);
    return fmt::format("{}s {} to {}{}", noun, range.first, range.last, edge);
  }
};

std::string where(const Tally& tally, const Storage& c, bool column_major) {
  Axis rows{"row", "bottom", tally.rows, c.rows};
  Axis cols{"column", "right", tally.cols, c.cols};
  if (column_major) {
    std::swap(rows.range, cols.range);
    std::swap(rows.size, cols.size);
  }
  std::string text;
  for (const Axis& axis : {Axis{"product", nullptr, tally.batches, c.batch}, rows, cols}) {
    if (!axis.whole()) text += (text.empty() ? "in " : ", ") + axis.text();
  }
  return text.empty() ? "everywhere" : text;
}

std::string element_name(const Matrix& c, const char* name, int64_t offset, bool column_major) {
  Position at = c.locate(offset);
  if (column_major) std::swap(at.row, at.col);
  const std::string batch = c.storage.batch > 1 ? fmt::format(" of product {}", at.batch) : "";
  return fmt::format("{}[{}][{}]{}", name, at.row, at.col, batch);
}

}  // namespace

std::string describe_errors(const Tally& tally, const Matrix& output, const char* name,
                            bool column_major) {
  const Storage& s = output.storage;
  const WorstElement& worst = tally.worst;
  std::string text = fmt::format("{} is {:.9g}, expected {:.9g}",
                                 element_name(output, name, worst.offset, column_major),
                                 worst.actual, worst.expected);
  if (std::isfinite(worst.expected)) {
    text += worst.allowed > 0 ? fmt::format(" within {:.2g}", worst.allowed) : " exactly";
  }
  text += fmt::format("; {} of {} elements wrong, {}", tally.wrong, s.rows * s.cols * s.batch,
                      where(tally, s, column_major));
  if (2 * tally.unwritten > tally.wrong) {
    text += fmt::format(
        "; {} of them hold what {} held before: never written, or not in the order of the stream",
        tally.unwritten, name);
  }
  return text;
}

std::string describe_damage(const Tally& tally, const Matrix& matrix, const char* name) {
  const int64_t first = tally.damage.first;
  const char* what = "wrote to the padding of";
  if (first < 0) what = "wrote before the start of";
  if (first >= matrix.span) what = "wrote past the end of";
  if (matrix.locate(first).is_element()) what = "changed";
  return fmt::format("{} {}: {} element(s), the first at offset {} ({} spans {})", what, name,
                     tally.damaged, first, name, matrix.span);
}

}  // namespace gemm::oracle
